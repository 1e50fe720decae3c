// SPDX-License-Identifier: GPL-3.0-or-later
/* Creates a pipeline's parts, and decides when to write the session and to reset the tables. */
#include "collector/pipeline/pipeline.h"
#include "collector/pipeline/internal.h"
#include "libbase/clock.h"
#include "libstack/runtimes/runtimes.h"

#define FLAT_TABLE_BYTES (4 * MIB)
#define STACK_TABLE_BYTES (16 * MIB)

/*
 * In a live recording, tables above this size are also reset by age, so that memory use reaches its
 * plateau early in a long run.
 */
#define AGED_TABLE_BYTES MIB
#define TABLE_AGE (30 * SECOND)

/*
 * A reset finalizes provisional JIT symbols, so while samples are deferred, the tables may grow by
 * this much more.
 */
#define PENDING_BYTES (32 * MIB)

/* An import has no periodic flush, so it flushes when the trace has this many samples. */
enum {
	MAX_UNWRITTEN_TRACE = 1 << 16
};

/* How long the end of a file waits for images, so that a wait is in the file of its time. */
#define IMAGE_TIMEOUT SECOND

/* A thread can still be sampled after its PERF_RECORD_EXIT, so it is kept for this long. */
#define EXIT_GRACE SECOND

static struct error *init_resolver(struct pipeline *pipeline)
{
	const struct pipeline_options *options = &pipeline->options;
	const struct resolver_options resolver = {
		.symbolizer = &pipeline->symbolizer,
		.tasks = &pipeline->tasks,
		.filter = options->filter,
		.walker.cache = &pipeline->code_cache,
		.walker.tops = &pipeline->stack_tops,
		.walker.cpu = options->cpu,
		.walker.trusts_callchains = options->recorded_kernel,
		.walker.max_callchain = options->metadata->run.max_callchain,
		.separates_idle = options->is_live,
		.expects_interpreted_frames = !options->interpreters.advice,
	};

	pipeline->resolver = resolver_create(resolver);
	TRY_ALLOC(pipeline->resolver);
	const struct deferred_options deferred = {
		.resolver = pipeline->resolver,
		.is_live = options->is_live,
		.timeline = &pipeline->timeline,
	};
	deferred_samples_init(&pipeline->deferred, deferred);
	return NULL;
}

static struct error *count_elapsed(void *pipeline, const struct record *record,
				   struct counted_sample *counted)
{
	return pipeline_process_sample(pipeline, record, counted);
}

static struct error *init_wall_clock(struct pipeline *pipeline)
{
	const struct run_metadata *metadata = pipeline->options.metadata;
	uint64_t interval = run_metadata_wall_interval(metadata);
	if (!interval)
		return NULL;

	pipeline->wall = wall_clock_create((struct wall_clock_options){
		.interval = interval,
		.ticks_in_kernel = metadata->events.items->event.flags & EVENT_KERNEL,
		.has_thread_times = metadata->run.flags & RUN_BPF,
		.timeline = &pipeline->timeline,
		.cgroups = pipeline->options.is_live ? &pipeline->tasks.cgroups : NULL,
		.count = count_elapsed,
		.context = pipeline,
	});
	TRY_ALLOC(pipeline->wall);
	return NULL;
}

static struct error *init(struct pipeline *pipeline, struct pipeline_options options, int fd)
{
	bool has_stacks = options.metadata->run.flags & RUN_STACKS;
	struct profile *profile = &pipeline->session.profile;

	if (!options.table_bytes)
		options.table_bytes = has_stacks ? STACK_TABLE_BYTES : FLAT_TABLE_BYTES;
	pipeline->options = options;
	pipeline->timeline = (struct timeline){
		.profile = profile,
		.is_traced = options.metadata->run.flags & RUN_TRACE,
		.is_live = options.is_live,
		.link = options.metadata->clock_link,
	};
	pipeline->processes.is_live = options.is_live;
	pipeline->processes.hooks = runtimes_process_hooks;
	pipeline->processes.has_other_clock = options.has_other_clock;
	pipeline_images(pipeline)->finder = options.finder;
	pipeline_images(pipeline)->wants_unwind_tables = has_stacks;
	tasks_init(&pipeline->tasks, profile, &pipeline->processes, &pipeline->queue);
	symbolizer_init(&pipeline->symbolizer, profile, &pipeline->code_cache, options.kernel,
			options.recorded_kernel);
	TRY(code_cache_init(&pipeline->code_cache, has_stacks));
	TRY(init_resolver(pipeline));
	TRY(init_wall_clock(pipeline));
	return session_stream_init(&pipeline->session, options.metadata, fd);
}

struct error *pipeline_create(struct pipeline_options options, int fd, struct pipeline **pipeline)
{
	*pipeline = calloc(1, sizeof(**pipeline));
	TRY_ALLOC(*pipeline);

	struct error *err = init(*pipeline, options, fd);
	if (err)
		pipeline_destroy(TAKE(*pipeline));
	return err;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	FOR_EACH(record, &pipeline->queue.waiting) {
		if (record->type == RECORD_MAP)
			mapping_unref(record->mapping);
		else if (record_has_snapshot(record))
			free(record->snapshot);
	}
	wall_clock_destroy(pipeline->wall);
	ordered_events_deinit(&pipeline->queue);
	waiting_samples_deinit(&pipeline->waiting);
	deferred_samples_deinit(&pipeline->deferred);
	stopped_threads_deinit(&pipeline->stopped);
	process_table_deinit(&pipeline->processes);
	resolver_destroy(pipeline->resolver);
	symbolizer_deinit(&pipeline->symbolizer);
	code_cache_deinit(&pipeline->code_cache);
	tasks_deinit(&pipeline->tasks);
	session_stream_deinit(&pipeline->session);
	free(pipeline);
}

const struct pipeline_options *pipeline_get_options(const struct pipeline *pipeline)
{
	return &pipeline->options;
}

const struct pipeline_totals *pipeline_get_totals(const struct pipeline *pipeline)
{
	return &pipeline->session.totals;
}

const struct stack_tops *pipeline_stack_tops(const struct pipeline *pipeline)
{
	return &pipeline->stack_tops;
}

uint64_t pipeline_end_of_second(const struct pipeline *pipeline, uint64_t time)
{
	return timeline_end_of_second(&pipeline->timeline, time);
}

struct error *pipeline_reread_metadata(struct pipeline *pipeline)
{
	return session_stream_define_events(&pipeline->session);
}

struct error *pipeline_add_note(struct pipeline *pipeline, const char *text)
{
	return session_stream_add_note(&pipeline->session, text);
}

struct error *pipeline_note_problem(struct pipeline *pipeline, struct error *problem)
{
	if (!problem || problem->kind == ERROR_NO_MEMORY)
		return problem;

	struct error *err = pipeline_add_note(pipeline, problem->message);
	error_destroy(problem);
	return err;
}

void pipeline_add_stat(struct pipeline *pipeline, enum stat_kind stat, uint64_t amount)
{
	pipeline->session.profile.stats[stat] += amount;
}

static struct error *finalize_names(struct pipeline *pipeline, enum finalize_scope which)
{
	CLEANUP(string_pool_deinit) struct string_pool warnings = { 0 };

	TRY(deferred_samples_finalize(&pipeline->deferred, which, &warnings));
	FOR_EACH(warning, &warnings.strings)
		TRY(pipeline_add_note(pipeline, warning->text));
	if (!resolver_has_assumed_idle(pipeline->resolver))
		return NULL;
	return pipeline_add_note(pipeline, "the kernel hides its symbols from this user, so "
					   "interrupts on an idle CPU count as idle");
}

struct error *pipeline_flush(struct pipeline *pipeline)
{
	TRY(finalize_names(pipeline, FINALIZE_ENDED));
	TRY(session_stream_flush(&pipeline->session));

	process_table_reap(&pipeline->processes, pipeline->time - MIN(pipeline->time, EXIT_GRACE));
	stopped_threads_trim(&pipeline->stopped, &pipeline->processes);
	image_cache_trim(pipeline_images(pipeline), clock_now(CLOCK_MONOTONIC));
	pipeline->session.totals.cached_images = pipeline_images(pipeline)->images.count;
	symbolizer_reset(&pipeline->symbolizer);
	tasks_reset(&pipeline->tasks);
	timeline_poll(&pipeline->timeline);
	return NULL;
}

/* Drops every id of the profile, which is about to be replaced. */
static void reset_tables(struct pipeline *pipeline)
{
	code_cache_reset(&pipeline->code_cache);
	symbolizer_reset(&pipeline->symbolizer);
	resolver_reset(pipeline->resolver);
	tasks_reset(&pipeline->tasks);
	timeline_reset(&pipeline->timeline);
	if (pipeline->options.filter)
		sample_filter_reset(pipeline->options.filter);
	if (pipeline->wall)
		wall_clock_reset(pipeline->wall);
}

static bool tables_are_full(const struct pipeline *pipeline)
{
	const struct session_stream *session = &pipeline->session;
	size_t bytes = profile_bytes(&session->profile) + table_bytes(&session->profile.counts) +
		       stack_tree_bytes(&pipeline->resolver->tree) +
		       deferred_samples_bytes(&pipeline->deferred);

	if (pipeline->deferred.count)
		return bytes > pipeline->options.table_bytes + PENDING_BYTES;
	return bytes > pipeline->options.table_bytes ||
	       (pipeline->options.is_live && bytes > AGED_TABLE_BYTES &&
		clock_now(CLOCK_MONOTONIC) > session->profile_began + TABLE_AGE);
}

struct error *pipeline_advance(struct pipeline *pipeline, uint64_t flush_time)
{
	if (pipeline->options.is_live)
		TRY(pipeline_poll_images(pipeline));
	TRY(pipeline_process_records(pipeline, flush_time));
	if (pipeline->options.is_live)
		TRY(pipeline_sync_runtimes(pipeline));
	if (!tables_are_full(pipeline))
		return pipeline->session.profile.trace.count < MAX_UNWRITTEN_TRACE
			       ? NULL
			       : pipeline_flush(pipeline);

	TRY(finalize_names(pipeline, FINALIZE_ALL));
	TRY(pipeline_flush(pipeline));
	reset_tables(pipeline);
	return session_stream_restart(&pipeline->session);
}

static struct error *process_everything(struct pipeline *pipeline)
{
	TRY(pipeline_process_records(pipeline, UINT64_MAX));
	return pipeline_await_images(pipeline);
}

struct error *pipeline_drain(struct pipeline *pipeline)
{
	TRY(process_everything(pipeline));
	return pipeline_flush(pipeline);
}

bool pipeline_owes_elapsed_time(const struct pipeline *pipeline)
{
	return pipeline->wall && pipeline->waiting.samples.count;
}

struct error *pipeline_end_file(struct pipeline *pipeline)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + IMAGE_TIMEOUT;

	while (pipeline_owes_elapsed_time(pipeline) && clock_now(CLOCK_MONOTONIC) < deadline) {
		nanosleep(&(struct timespec){ .tv_nsec = MILLISECOND }, NULL);
		TRY(pipeline_poll_images(pipeline));
	}
	TRY(finalize_names(pipeline, FINALIZE_ALL));
	return session_stream_end_file(&pipeline->session);
}

struct error *pipeline_begin_file(struct pipeline *pipeline, int fd)
{
	reset_tables(pipeline);
	return session_stream_begin_file(&pipeline->session, fd);
}

struct error *pipeline_finish(struct pipeline *pipeline)
{
	TRY(process_everything(pipeline));
	TRY(finalize_names(pipeline, FINALIZE_LAST));
	return pipeline_end_file(pipeline);
}
