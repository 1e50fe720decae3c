// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: bench-threads SAMPLES THREADS SEED [trace|wall] > SESSION
 *
 * Makes up the session of a large server, for timing reports. Its program is a fixed call graph
 * with a few hot paths and a long tail of rare ones. Each sample is a random walk down that graph,
 * in a random thread, so most samples have a stack that their thread has not had before.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/command.h"
#include "libbase/text.h"
#include "libsession/writer.h"

enum {
	LAYERS = 40, /* a function calls those of the next layer */
	LAYER_FUNCTIONS = 250,
	CALLS = 8,	   /* the call sites of each function */
	INSTRUCTIONS = 16, /* and the instructions that samples fall on */
	FUNCTION_BYTES = 0x100,
	ENTRY_LAYERS = 6,  /* all of a pool's stacks start with the same functions */
	BRANCH_LAYERS = 4, /* stacks fork in every fourth layer, and seldom elsewhere */
	POOLS = 8,
	PROCESSES = 10,
	CPUS = 64,
	FIRST_PID = 1000,
	SAMPLES_PER_CHUNK = CPUS * 1000,
};

#define STOP_CHANCE 0.06       /* that a stack ends at a frame */
#define TRUNCATION_CHANCE 0.01 /* that it lacks its entry */

static const char *const image_paths[] = {
	"/opt/shop/bin/server",
	"/opt/shop/lib/libstorage.so",
	"/opt/shop/lib/libcodec.so",
	"/opt/shop/lib/libruntime.so",
};

struct maker {
	struct profile profile;
	struct session_writer writer;
	unsigned short seed[3];
	uint32_t threads;
	bool has_trace;
	bool is_wall;
	event_id event;
	image_id images[ARRAY_COUNT(image_paths)];
};

static void maker_deinit(struct maker *maker)
{
	session_writer_deinit(&maker->writer);
	profile_deinit(&maker->profile);
}

static struct error *define_run(struct maker *maker)
{
	struct profile *profile = &maker->profile;
	struct profile_run run = { .cpu_count = CPUS,
				   .flags = RUN_STACKS | (maker->has_trace ? RUN_TRACE : 0) };
	struct profile_event event = { .period = MILLISECOND,
				       .flags = EVENT_USER | (maker->is_wall ? EVENT_WALL : 0) };
	uint32_t id;

	TRY(string_pool_add(&profile->strings, "x86_64", &run.architecture));
	TRY(profile_define(&profile->runs, &run, &id));
	TRY(string_pool_add(&profile->strings, maker->is_wall ? "wall-clock" : "cpu-clock",
			    &event.key.name));
	TRY(profile_define_event(profile, &event, &maker->event));
	for (size_t i = 0; i < ARRAY_COUNT(image_paths); i++) {
		struct profile_image image = { .kind = IMAGE_FILE, .content_hash = i + 1 };
		TRY(string_pool_add(&profile->strings, image_paths[i], &image.path));
		TRY(profile_define(&profile->images, &image, &maker->images[i]));
	}
	return NULL;
}

static struct error *define_task(struct maker *maker, uint32_t thread, task_id *id)
{
	struct profile *profile = &maker->profile;
	struct profile_task task = { .pid = FIRST_PID + thread % PROCESSES,
				     .tid = FIRST_PID + thread };
	char comm[16];

	snprintf(comm, sizeof(comm), "pool%" PRIu32 "-worker", thread % POOLS);
	TRY(string_pool_add(&profile->strings, comm, &task.comm));
	TRY(string_pool_add(&profile->strings, image_paths[0], &task.application));
	return profile_define(&profile->tasks, &task, id);
}

/* Moves *node to its callee at `offset` in `function`. */
static struct error *push_frame(struct maker *maker, uint32_t function, uint32_t offset,
				uint32_t flags, node_id *node)
{
	struct profile *profile = &maker->profile;
	uint32_t layer = function / LAYER_FUNCTIONS;
	struct profile_symbol symbol = {
		.start = { (uint64_t)(function + 1) * FUNCTION_BYTES },
		.size = FUNCTION_BYTES,
		.image = maker->images[layer * ARRAY_COUNT(image_paths) / LAYERS],
	};
	struct profile_frame frame = { .address = { symbol.start.value + offset },
				       .image = symbol.image,
				       .flags = flags };
	char name[64];

	snprintf(name, sizeof(name), "_ZN4shop7Layer%02" PRIu32 "7step%03" PRIu32 "ERK7Request",
		 layer, function % LAYER_FUNCTIONS);
	TRY(string_pool_add(&profile->strings, name, &symbol.name));
	TRY(profile_define(&profile->symbols, &symbol, &frame.symbol));

	struct profile_node callee = { .caller = *node };
	TRY(profile_define(&profile->frames, &frame, &callee.frame));
	return profile_define(&profile->nodes, &callee, node);
}

/* A number below `count`. The higher `skew` is above 1, the likelier the low numbers. */
static uint32_t draw(struct maker *maker, uint32_t count, double skew)
{
	return (uint32_t)(count * pow(erand48(maker->seed), skew));
}

/* The graph does not depend on the seed. Some functions of each layer have many callers. */
static uint32_t callee_of(uint32_t function, uint32_t call)
{
	const uint32_t site[] = { function, call };
	uint64_t place = XXH3_64bits(site, sizeof(site)) % LAYER_FUNCTIONS;
	return (function / LAYER_FUNCTIONS + 1) * LAYER_FUNCTIONS +
	       (uint32_t)(place * place / LAYER_FUNCTIONS);
}

static struct error *define_stack(struct maker *maker, uint32_t pool, struct sample_key *site)
{
	bool is_truncated = erand48(maker->seed) < TRUNCATION_CHANCE;
	uint32_t function = pool;
	uint32_t layer = 0;

	site->stack_end = is_truncated ? STACK_COPY_ENDED : STACK_WHOLE;
	for (; layer < ENTRY_LAYERS || (layer + 1 < LAYERS && erand48(maker->seed) > STOP_CHANCE);
	     layer++) {
		uint32_t call = 0;
		if (layer >= ENTRY_LAYERS)
			call = draw(maker, CALLS, layer % BRANCH_LAYERS ? 200 : 4);
		if (layer >= ENTRY_LAYERS || !is_truncated)
			TRY(push_frame(maker, function, 4 * (INSTRUCTIONS + call), FRAME_CALLER,
				       &site->node));
		function = callee_of(function, call);
	}
	return push_frame(maker, function, 4 * draw(maker, INSTRUCTIONS, 3), 0, &site->node);
}

static struct error *add_sample(struct maker *maker, uint64_t number)
{
	uint32_t thread = draw(maker, maker->threads, 1.5);
	struct profile_sample sample = {
		.time = SECOND + number * MILLISECOND / CPUS,
		.period = MILLISECOND,
		.site = { .event = maker->event, .cpu = number % CPUS },
	};

	if (maker->is_wall)
		sample.site.state = draw(maker, 4, 1) ? STATE_BLOCKED : STATE_RUNNING;
	TRY(define_task(maker, thread, &sample.site.task));
	TRY(define_stack(maker, thread % POOLS, &sample.site));
	TRY(profile_add_count(&maker->profile, &sample.site, profile_sample_weight(&sample)));
	return maker->has_trace ? vector_push(&maker->profile.trace, sample) : NULL;
}

static struct error *write_session(struct maker *maker, uint64_t samples)
{
	TRY(profile_init(&maker->profile));
	TRY(session_writer_init(&maker->writer, STDOUT_FILENO));
	TRY(define_run(maker));

	for (uint64_t number = 1; number <= samples; number++) {
		TRY(add_sample(maker, number));
		if (number % SAMPLES_PER_CHUNK == 0)
			TRY(session_writer_flush(&maker->writer, &maker->profile));
	}
	return session_writer_finish(&maker->writer, &maker->profile);
}

int main(int argc, const char **argv)
{
	uint64_t samples, threads, seed;

	if (argc < 4 || !text_to_u64(argv[1], 10, &samples) ||
	    !text_to_u64(argv[2], 10, &threads) || !text_to_u64(argv[3], 10, &seed))
		return (int)command_finish(
			error_usage("usage: bench-threads SAMPLES THREADS SEED [trace|wall]"));

	CLEANUP(maker_deinit)
	struct maker maker = { .seed = { 1, 2, (unsigned short)seed },
			       .threads = (uint32_t)threads,
			       .has_trace = argc > 4 && strcmp(argv[4], "trace") == 0,
			       .is_wall = argc > 4 && strcmp(argv[4], "wall") == 0 };
	return (int)command_finish(write_session(&maker, samples));
}
