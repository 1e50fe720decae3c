// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Opens runtimes before their first sample, and keeps them in sync. A source captures an
 * interpreter's frames only once that is open. A runtime that is read after the sample can vouch
 * only for samples that follow its first `sync`, and the more often that is called, the fewer
 * samples are in doubt when its code changes.
 */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/pipeline.h"
#include "libbase/clock.h"
#include "libbase/text.h"
#include "libstack/runtimes/runtimes.h"

#define SYNC_INTERVAL (50 * MILLISECOND)
#define LOW_LATENCY_DURATION SECOND /* after a sample of such a runtime */

/* How long images are awaited, or polled for. One that takes longer is found at a later sync. */
#define LOAD_TIMEOUT (2 * SECOND)

static const struct thread *find_live_thread(const struct process *process)
{
	const struct thread *thread = LIST_FIRST(&process->threads);
	while (thread && thread->exit_time)
		thread = LIST_NEXT(thread, siblings);
	return thread;
}

struct error *pipeline_prefetch_runtime(struct pipeline *pipeline, const struct mapping *mapping)
{
	if (!pipeline->options.is_live || !pipeline_wants_stacks(pipeline) || !mapping->image ||
	    !runtimes_process_hooks.is_likely_runtime(text_base_name(mapping->path)))
		return NULL;
	return image_cache_request(pipeline_images(pipeline), mapping->image);
}

/* Requests the images of runtimes that should be open but are not. */
static struct error *request_unopened(struct pipeline *pipeline,
				      const struct process_runtimes *runtimes, bool *has_unopened)
{
	*has_unopened = false;
	for (size_t i = 0; runtimes && i < runtimes->count; i++) {
		const struct runtime_candidate *candidate = &runtimes->candidates[i];
		if (candidate->is_examined || !candidate->is_likely ||
		    !(pipeline_wants_stacks(pipeline) || runtimes_may_need_sync(candidate)))
			continue;
		*has_unopened = true;
		TRY(image_cache_request(pipeline_images(pipeline), candidate->mapping->image));
	}
	return NULL;
}

struct error *pipeline_expect_runtimes(struct pipeline *pipeline, uint32_t tid)
{
	const struct thread *thread = pipeline_wants_stacks(pipeline)
					      ? process_table_find(&pipeline->processes, tid)
					      : NULL;
	bool has_unopened = false;

	if (thread)
		TRY(request_unopened(pipeline, thread->process->runtimes, &has_unopened));
	if (has_unopened)
		pipeline->runtimes_expected_until = clock_now(CLOCK_MONOTONIC) + LOAD_TIMEOUT;
	return NULL;
}

bool pipeline_expects_runtimes(const struct pipeline *pipeline)
{
	return pipeline->runtimes_expected_until;
}

static struct error *open_all(struct pipeline *pipeline)
{
	struct image *awaited = NULL;

	FOR_EACH(entry, &pipeline->processes.processes) {
		bool has_unopened;
		TRY(request_unopened(pipeline, entry->process->runtimes, &has_unopened));

		const struct thread *thread =
			has_unopened ? find_live_thread(entry->process) : NULL;
		if (thread)
			TRY(pipeline_open_runtimes(pipeline, thread, &awaited));
	}
	if (!awaited || clock_now(CLOCK_MONOTONIC) > pipeline->runtimes_expected_until)
		pipeline->runtimes_expected_until = 0;
	return NULL;
}

struct error *pipeline_poll_runtimes(struct pipeline *pipeline)
{
	if (!pipeline_expects_runtimes(pipeline))
		return NULL;
	TRY(image_cache_poll(pipeline_images(pipeline)));
	return open_all(pipeline);
}

/* Any problem is noted at the process's next sample, since it may never have one. */
static struct error *sync_all(struct pipeline *pipeline)
{
	uint64_t now = pipeline->runtimes_synced_at = clock_now(CLOCK_MONOTONIC);

	FOR_EACH(entry, &pipeline->processes.processes) {
		struct process_runtimes *runtimes = entry->process->runtimes;
		const struct thread *thread = runtimes && runtimes->may_have_instance
						      ? find_live_thread(entry->process)
						      : NULL;
		if (!thread)
			continue;
		runtimes->memory.tid = thread->tid;
		TRY(runtimes_sync(runtimes, (struct sample_span){ now, now }));
	}
	return NULL;
}

struct error *pipeline_sync_runtimes(struct pipeline *pipeline)
{
	if (clock_now(CLOCK_MONOTONIC) < pipeline->runtimes_synced_at + SYNC_INTERVAL)
		return NULL;
	TRY(open_all(pipeline));
	return sync_all(pipeline);
}

struct error *pipeline_await_runtimes(struct pipeline *pipeline)
{
	pipeline->runtimes_expected_until = clock_now(CLOCK_MONOTONIC) + LOAD_TIMEOUT;
	TRY(open_all(pipeline));
	while (pipeline_expects_runtimes(pipeline)) {
		nanosleep(&(struct timespec){ .tv_nsec = 2 * MILLISECOND }, NULL);
		TRY(pipeline_poll_runtimes(pipeline));
	}
	return sync_all(pipeline);
}

struct error *pipeline_sync_for_sample(struct pipeline *pipeline,
				       const struct process_runtimes *runtimes,
				       const struct record *record)
{
	for (size_t i = 0; i < runtimes->count; i++) {
		if (runtimes->candidates[i].instance &&
		    runtimes_may_need_sync(&runtimes->candidates[i]))
			pipeline->low_latency_until = record->time + LOW_LATENCY_DURATION;
	}

	uint64_t began = record->sample.wait_began;
	return runtimes_sync(runtimes,
			     (struct sample_span){ began ? MIN(began, record->time) : record->time,
						   record->time });
}

bool pipeline_needs_low_latency(const struct pipeline *pipeline)
{
	return pipeline->time < pipeline->low_latency_until;
}
