// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A runtime that is read after the sample can vouch only for samples that follow its first `sync`,
 * and the more often that is called, the fewer samples are in doubt when its code changes.
 */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/pipeline.h"
#include "libbase/clock.h"
#include "libstack/runtimes/runtimes.h"

#define SYNC_INTERVAL (50 * MILLISECOND)
#define LOW_LATENCY_DURATION SECOND /* after a sample of such a runtime */
#define LOAD_TIMEOUT (2 * SECOND)

static const struct thread *find_live_thread(const struct process *process)
{
	const struct thread *thread = LIST_FIRST(&process->threads);
	while (thread && thread->exit_time)
		thread = LIST_NEXT(thread, siblings);
	return thread;
}

/* Sets *is_loading if the image of such a runtime has yet to be loaded. */
static struct error *sync_process(struct pipeline *pipeline, const struct process *process,
				  bool *is_loading)
{
	const struct process_runtimes *runtimes = process->runtimes;
	uint64_t now = pipeline->runtimes_synced_at;
	bool is_wanted = false;
	struct image *awaited = NULL;

	for (size_t i = 0; i < runtimes->count; i++) {
		const struct runtime_candidate *candidate = &runtimes->candidates[i];
		if (!runtimes_may_need_sync(candidate))
			continue;
		is_wanted = true;
		if (!image_is_loaded(candidate->mapping->image)) {
			TRY(image_cache_request(pipeline_images(pipeline),
						candidate->mapping->image));
			*is_loading = true;
		}
	}

	const struct thread *thread = is_wanted ? find_live_thread(process) : NULL;
	if (!thread)
		return NULL;

	/* Any problem is noted at the process's next sample, since it may never have one. */
	TRY(pipeline_open_runtimes(pipeline, thread, &awaited));
	return runtimes_sync(runtimes, (struct sample_span){ now, now });
}

static struct error *sync_all(struct pipeline *pipeline, bool *is_loading)
{
	pipeline->runtimes_synced_at = clock_now(CLOCK_MONOTONIC);
	FOR_EACH(entry, &pipeline->processes.processes) {
		if (entry->process->runtimes && entry->process->runtimes->may_have_instance)
			TRY(sync_process(pipeline, entry->process, is_loading));
	}
	return NULL;
}

struct error *pipeline_sync_runtimes(struct pipeline *pipeline)
{
	bool is_loading = false;

	return clock_now(CLOCK_MONOTONIC) < pipeline->runtimes_synced_at + SYNC_INTERVAL
		       ? NULL
		       : sync_all(pipeline, &is_loading);
}

struct error *pipeline_await_runtimes(struct pipeline *pipeline)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + LOAD_TIMEOUT;

	for (;;) {
		bool is_loading = false;
		TRY(sync_all(pipeline, &is_loading));
		TRY(pipeline_poll_runtimes(pipeline));
		if (!(is_loading || pipeline_expects_runtimes(pipeline)) ||
		    pipeline->runtimes_synced_at > deadline)
			return NULL;
		nanosleep(&(struct timespec){ .tv_nsec = 2 * MILLISECOND }, NULL);
		TRY(image_cache_poll(pipeline_images(pipeline)));
	}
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
