// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: bench-feed RECORD-OPTION... COMMAND... Takes real samples of a short command as patterns,
 * and feeds copies of them, as if from a process on each of 256 CPUs, through the decoder and the
 * pipeline into a session. Prints the number of samples, and the CPU seconds that they took.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/record/sessions.h"
#include "collector/record/setup.h"
#include "collector/sources/rings/drain.h"
#include "collector/targets/child.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libstack/arch/cpus.h"

enum {
	CPUS = 256,
	FIRST_PID = 5000000, /* above any real one */
	SAMPLES_PER_BATCH = 40,
	BATCHES = 300,
	BATCHES_PER_FLUSH = 100,
};

#define PERIOD (MILLISECOND / 4)

/* How each of the collector's samples begins. */
struct sample_head {
	struct perf_event_header header;
	uint64_t id;
	uint64_t ip;
	struct task_ids ids;
	uint64_t time;
	uint64_t cpu;
};

struct feed {
	struct record_setup setup;
	struct sessions sessions;
	struct sampler sampler;
	struct drain drain;
	struct pipeline *pipeline;
	VECTOR(struct sample_head *) patterns; /* in the drain's queue */
	size_t next;
};

static void feed_deinit(struct feed *feed)
{
	vector_deinit(&feed->patterns);
	drain_deinit(&feed->drain);
	sampler_deinit(&feed->sampler);
	pipeline_destroy(feed->pipeline);
	sessions_close(&feed->sessions);
	record_setup_deinit(&feed->setup);
}

static struct error *decode(struct feed *feed, struct cursor *bytes, struct record *record)
{
	return decode_record(&feed->sampler.decoder, bytes, record)
		       ? NULL
		       : error_new("a record cannot be decoded");
}

static struct error *take_patterns(struct feed *feed)
{
	drain_stop(&feed->drain);
	for (struct queue_span span; queue_read(&feed->drain.queue, &span);) {
		while (span.bytes.left) {
			struct sample_head *head = (struct sample_head *)span.bytes.at;
			struct record record;
			TRY(decode(feed, &span.bytes, &record));
			if (record.type == RECORD_SAMPLE)
				TRY(vector_push(&feed->patterns, head));
			else if (record.type != RECORD_EXIT)
				TRY(pipeline_add(feed->pipeline, &record));
		}
	}
	return feed->patterns.count ? NULL : error_new("the command gave no samples");
}

static struct task_ids process_on(uint32_t cpu)
{
	return (struct task_ids){ FIRST_PID + cpu, FIRST_PID + cpu };
}

/* Ring after ring, as the collector reads them. Their times interleave. */
static struct error *add_batch(struct feed *feed, uint64_t start)
{
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		for (uint64_t tick = 0; tick < SAMPLES_PER_BATCH; tick++) {
			struct sample_head *head =
				feed->patterns.items[feed->next++ % feed->patterns.count];
			head->ids = process_on(cpu);
			head->time = start + tick * PERIOD + cpu * UINT64_C(104729) % PERIOD;
			head->cpu = cpu;

			struct cursor bytes = cursor_over(head, head->header.size);
			struct record record;
			TRY(decode(feed, &bytes, &record));
			TRY(pipeline_add(feed->pipeline, &record));
		}
	}
	return NULL;
}

static struct error *replay(struct feed *feed)
{
	struct pipeline *pipeline = feed->pipeline;
	uint64_t time = clock_now(CLOCK_MONOTONIC);

	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		TRY(pipeline_add(pipeline,
				 &(struct record){ .type = RECORD_FORK,
						   .time = time++,
						   .ids = process_on(cpu),
						   .parent = feed->patterns.items[0]->ids }));

	/* As in a recording, the newest 10 ms always wait for the next batch. */
	for (unsigned batch = 1; batch <= BATCHES; batch++, time += SAMPLES_PER_BATCH * PERIOD) {
		TRY(add_batch(feed, time));
		TRY(pipeline_advance(pipeline, time - 1));

		/* Copies come far faster than real samples, and would all wait for the first
		 * images. */
		if (batch == 1)
			TRY(pipeline_drain(pipeline));
		if (batch % BATCHES_PER_FLUSH == 0)
			TRY(pipeline_flush(pipeline));
	}
	return pipeline_finish(pipeline);
}

static struct error *start_sampling(struct feed *feed, const struct record_options *options,
				    int pid)
{
	struct live_request *request = &feed->setup.request;

	TRY(record_setup_init(&feed->setup, options));
	TRY(sessions_open(&feed->sessions, options));
	TRY(sampler_init(&feed->sampler, (struct sampler_options){ .events = request->events,
								   .cpus = request->cpus,
								   .stacks = request->stacks }));
	request->pipeline.cpu = cpu_native();
	TRY(pipeline_create(request->pipeline, feed->sessions.output.fd, &feed->pipeline));
	TRY(sampler_attach_exec(&feed->sampler, pid, true));
	TRY(drain_start(&feed->drain, &feed->sampler, pipeline_stack_tops(feed->pipeline)));
	TRY(pipeline_flush(feed->pipeline));
	return sessions_publish(&feed->sessions, 0);
}

static struct error *measure(const struct record_options *options)
{
	CLEANUP(child_deinit) struct child child = CHILD_NONE;
	CLEANUP(feed_deinit)
	struct feed feed = { .sessions = SESSIONS_CLOSED, .drain = DRAIN_CLOSED };

	/* child_fork() leaves the standard streams to the command. */
	AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	TRY(child_fork(&child, options->line.operands));
	TRY(start_sampling(&feed, options, child.pid));
	TRY(child_release(&child));
	waitid(P_PID, (id_t)child.pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	child_reap(&child);
	TRY(take_patterns(&feed));

	uint64_t began = clock_now(CLOCK_PROCESS_CPUTIME_ID);
	TRY(replay(&feed));
	dprintf(output, "%" PRIu64 " %f\n", pipeline_get_totals(feed.pipeline)->counts.samples,
		(double)(clock_now(CLOCK_PROCESS_CPUTIME_ID) - began) / SECOND);
	return NULL;
}

int main(int argc, const char **argv)
{
	CLEANUP(record_options_deinit) struct record_options options;

	struct error *err = record_options_parse(&options, argc, argv);
	return (int)command_finish(err || options.line.help_shown ? err : measure(&options));
}
