// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/recorder.h"

#include "collector/events/open_error.h"
#include "collector/record/hotplug.h"
#include "collector/registry/sources.h"
#include "libbase/clock.h"

#define FLUSH_INTERVAL SECOND
#define FLUSH_SLACK (FLUSH_INTERVAL / 4)
#define FIRST_WATCHED_FLUSH (300 * MILLISECOND)
#define MAX_FLUSH_DELAY (FLUSH_INTERVAL / 2)

static struct error *notify_jit(void *jit, const struct record *record)
{
	return jit_support_on_record(jit, record);
}

static struct error *open_source(struct recorder *recorder, int pid)
{
	struct live_request live = recorder->setup.request;
	const struct source_request request = { .live = &live,
						.session_fd = recorder->sessions.output.fd };

	live.command_pid = pid;
	live.directory_fd = recorder->sessions.output.directory_fd;
	if (recorder->jit)
		live.pipeline.observer = (struct record_observer){ notify_jit, recorder->jit };
	return source_open(&request, &recorder->source);
}

static struct error *note_hidden_kernel(struct recorder *recorder)
{
	AUTO_BUFFER struct buffer note = { 0 };
	const char *effect = recorder->options->is_wall
				     ? "the kernel's part of each stack is not seen"
				     : "kernel time is not seen";
	TRY(note_hidden_kernel_mode(&recorder->setup.events, effect, &note));
	return note.bytes.count ? pipeline_add_note(recorder->source->pipeline, buffer_text(&note))
				: NULL;
}

static struct error *note_partial_events(struct recorder *recorder)
{
	FOR_EACH(event, &recorder->setup.events.events) {
		AUTO_BUFFER struct buffer note = { 0 };
		TRY(cpus_note_partial_event(event, &recorder->setup.cpus, &note));
		if (note.bytes.count)
			TRY(pipeline_add_note(recorder->source->pipeline, buffer_text(&note)));
	}
	return NULL;
}

struct error *recorder_init(struct recorder *recorder, const struct record_options *options,
			    struct jit_support *jit, int pid)
{
	*recorder = RECORDER_CLOSED;
	recorder->options = options;
	recorder->jit = jit;
	targets_raise_descriptor_limit();
	TRY(record_setup_init(&recorder->setup, options));
	TRY(cpus_online(NULL, &recorder->online));
	TRY(sessions_open(&recorder->sessions, options));
	TRY(open_source(recorder, pid));
	recorder->began = recorder->flushed_at = recorder->counted_at = clock_now(CLOCK_MONOTONIC);
	recorder->is_sampling = !options->delay;
	TRY(cpu_usage_read(&recorder->setup.cpus, &recorder->usage));

	TRY(note_hidden_kernel(recorder));
	TRY(note_partial_events(recorder));
	if (!jit || !targets_are_running(&options->targets))
		return NULL;
	return jit_support_attach(jit, &options->targets, recorder->source->pipeline);
}

void recorder_deinit(struct recorder *recorder)
{
	if (recorder->jit)
		jit_support_detach(recorder->jit);
	source_destroy(&recorder->source);
	sessions_close(&recorder->sessions);
	record_setup_deinit(&recorder->setup);
	vector_deinit(&recorder->online);
	*recorder = RECORDER_CLOSED;
}

static struct error *update_duration(struct recorder *recorder)
{
	struct pipeline *pipeline = recorder->source->pipeline;
	uint64_t since = recorder->counted_at;
	struct cpu_usage before = recorder->usage;

	recorder->counted_at = clock_now(CLOCK_MONOTONIC);
	TRY(cpu_usage_read(&recorder->setup.cpus, &recorder->usage));
	if (!recorder->is_sampling)
		return NULL;
	pipeline_add_stat(pipeline, STAT_DURATION, recorder->counted_at - since);

	/* A CPU that is offline has no line, so the sums can fall. */
	struct cpu_usage after = recorder->usage;
	if (before.other && after.busy >= before.busy && after.other >= before.other) {
		pipeline_add_stat(pipeline, STAT_CPU_BUSY, after.busy - before.busy);
		pipeline_add_stat(pipeline, STAT_CPU_OTHER, after.other - before.other);
	}
	return NULL;
}

struct error *recorder_set_sampling(struct recorder *recorder, bool is_on)
{
	TRY(recorder->source->type->set_enabled(recorder->source, is_on));
	TRY(update_duration(recorder));
	recorder->is_sampling = is_on;
	return NULL;
}

static struct error *publish_session(struct recorder *recorder)
{
	TRY(pipeline_flush(recorder->source->pipeline));
	return sessions_publish(&recorder->sessions, recorder->setup.metadata.run.started);
}

struct error *recorder_begin(struct recorder *recorder)
{
	TRY(recorder->source->type->begin(recorder->source));
	return publish_session(recorder);
}

static struct error *poll_kernel_and_cpus(struct recorder *recorder)
{
	if (recorder->setup.kernel)
		TRY(kernel_watch(recorder->setup.kernel));
	return hotplug_check(NULL, &recorder->online, recorder->source);
}

static struct error *prepare_flush(struct recorder *recorder)
{
	struct pipeline *pipeline = recorder->source->pipeline;

	if (recorder->jit)
		TRY(jit_support_poll(recorder->jit, pipeline, pipeline_flush_time(pipeline)));
	TRY(sessions_poll(&recorder->sessions));
	TRY(poll_kernel_and_cpus(recorder));
	TRY(update_duration(recorder));
	return recorder->source->type->sync(recorder->source, SYNC_FLUSH);
}

/*
 * A flush soon after a second has ended writes each of that second's counts in one row. So a flush
 * is put off a little to get there, and is not repeated at once.
 */
static uint64_t next_flush(const struct recorder *recorder)
{
	const struct pipeline *pipeline = recorder->source->pipeline;
	uint64_t due = recorder->flushed_at + FLUSH_INTERVAL;
	uint64_t end = pipeline_end_of_second(pipeline, recorder->flushed_at + FLUSH_SLACK);

	if (recorder->options->is_watched && recorder->flushed_at == recorder->began)
		return recorder->began + FIRST_WATCHED_FLUSH;
	return end && end <= due + FLUSH_SLACK ? end : due;
}

struct error *recorder_poll(struct recorder *recorder)
{
	struct pipeline *pipeline = recorder->source->pipeline;
	TRY(recorder->source->type->read(recorder->source));

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (now >= next_flush(recorder)) {
		recorder->flushed_at = now;
		recorder->is_flush_due = true;
		TRY(prepare_flush(recorder));
	}

	/* If the collector is killed, the session should have all the time of its duration. */
	if (!recorder->is_flush_due ||
	    (pipeline_owes_elapsed_time(pipeline) && now < recorder->flushed_at + MAX_FLUSH_DELAY))
		return NULL;
	recorder->is_flush_due = false;
	return pipeline_flush(pipeline);
}

struct error *recorder_rotate(struct recorder *recorder)
{
	struct pipeline *pipeline = recorder->source->pipeline;

	TRY(update_duration(recorder));
	TRY(recorder->source->type->sync(recorder->source, SYNC_END_OF_FILE));
	TRY(pipeline_end_file(pipeline));
	TRY(sessions_next(&recorder->sessions));
	recorder->setup.metadata.run.started = clock_now(CLOCK_REALTIME);
	TRY(pipeline_begin_file(pipeline, recorder->sessions.output.fd));
	return publish_session(recorder);
}

struct error *recorder_finish(struct recorder *recorder)
{
	TRY(recorder_set_sampling(recorder, false));
	TRY(poll_kernel_and_cpus(recorder));
	TRY(recorder->source->type->finish(recorder->source));
	return sessions_finish(&recorder->sessions);
}
