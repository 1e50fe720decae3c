// SPDX-License-Identifier: GPL-3.0-or-later
/* Processes a sample: finds its thread, resolves its key, and counts it. */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/lookahead.h"
#include "libmaps/moved_text.h"

#define SAMPLES_PER_POLL 64

static struct error *count(struct pipeline *pipeline, const struct record *record, struct jit *jit,
			   struct resolved_sample *resolved)
{
	struct profile *profile = &pipeline->session.profile;
	event_id event = pipeline->session.event_ids.items[record->sample.event];

	if (resolved->outcome != SAMPLE_KEPT)
		return profile_add_stat(profile, event,
					resolved->outcome == SAMPLE_IDLE ? STAT_IDLE
									 : STAT_FILTERED,
					record->sample.repeats + 1);

	resolved->key.event = event;
	resolved->key.state = record->sample.state;
	struct profile_sample sample = { record->time, record->sample.period, resolved->key,
					 record->sample.repeats };
	TRY(timeline_link(&pipeline->timeline, &sample));
	if (resolved->is_provisional)
		TRY(deferred_samples_add(&pipeline->deferred, jit, sample, resolved->leaf));
	else
		TRY(timeline_trace(&pipeline->timeline, &sample));
	return timeline_count(&pipeline->timeline, &sample);
}

/* If the sample needs an image that is not loaded, this requests it and sets `awaited` instead. */
static inline struct error *try_to_count(struct pipeline *pipeline, const struct record *record,
					 const struct thread *thread, bool may_wait,
					 struct resolved_sample *resolved)
{
	struct jit *jit = thread->process->jit;
	const struct process_runtimes *runtimes = thread->process->runtimes;
	bool has_runtimes = runtimes && runtimes->may_have_instance;

	resolved->awaited = NULL;
	if (has_runtimes) {
		TRY(pipeline_open_runtimes(pipeline, thread, &resolved->awaited));
		if (resolved->awaited && may_wait)
			return image_cache_request(pipeline_images(pipeline), resolved->awaited);
		TRY(pipeline_sync_for_sample(pipeline, runtimes, record));
	}
	if (jit)
		TRY(deferred_samples_prepare(&pipeline->deferred, jit, record->time));
	TRY(resolver_resolve(pipeline->resolver, record, thread, may_wait, resolved));
	if (has_runtimes)
		TRY(pipeline_check_runtimes(pipeline, record, thread, resolved));
	return resolved->outcome == SAMPLE_WAITS
		       ? image_cache_request(pipeline_images(pipeline), resolved->awaited)
		       : count(pipeline, record, jit, resolved);
}

/* A sample that is traced, or whose names may yet change, needs more than its count. */
static struct counted_sample describe(const struct pipeline *pipeline,
				      const struct resolved_sample *resolved)
{
	return (struct counted_sample){
		.is_repeatable = resolved->outcome == SAMPLE_KEPT && !resolved->is_provisional &&
				 resolved->interpreted <= INTERLEAVE_DONE &&
				 !pipeline->timeline.is_traced,
		.key = resolved->key,
		.used_stack_bytes = pipeline->resolver->user.used_bytes,
	};
}

/*
 * After an exec, the user registers belong to the new program once a sample is in user mode or has
 * a stack dump. A sample without registers ends the wait too.
 */
static void note_first_run(struct process *process, const struct sample *sample)
{
	if (sample->mode != MODE_NO_STACK &&
	    (sample->mode == MODE_USER || sample->stack.left || !sample->word_size))
		process->awaits_first_run = false;
}

static bool is_remapped_later(const void *context, uint32_t pid, struct range range)
{
	const struct pipeline *pipeline = context;
	return lookahead_finds_remap(&pipeline->queue, pid, pipeline->time, range);
}

struct error *pipeline_process_sample(struct pipeline *pipeline, const struct record *record,
				      struct counted_sample *counted)
{
	struct thread *thread;
	bool is_duplicate = false;

	counted->is_repeatable = false;
	timeline_begin(&pipeline->timeline, record->time);
	TRY(tasks_find_thread(&pipeline->tasks, record, &thread));
	/* A second tick in one interval finds no time left to claim, so it needs no check. */
	if (pipeline->has_duplicates && !pipeline->wall)
		TRY(tasks_is_duplicate(&pipeline->tasks, record, thread, &is_duplicate));
	if (is_duplicate)
		return NULL;
	note_first_run(thread->process, &record->sample);
	if (moved_text_is_due(thread->process, record->time))
		TRY(moved_text_restore(&pipeline->processes, thread, record->time,
				       (struct later_records){ is_remapped_later, pipeline }));
	if (thread->process->maps_jit_code)
		TRY(process_table_add_jit(&pipeline->processes, thread));

	struct resolved_sample resolved;
	resolved.awaited = NULL;
	if (!waiting_samples_hold_back(&pipeline->waiting, thread->process)) {
		TRY(try_to_count(pipeline, record, thread, true, &resolved));

		/* An import can block, because it has no rings that could overflow meanwhile. */
		while (resolved.awaited && !pipeline->options.is_live) {
			TRY(image_cache_wait(pipeline_images(pipeline), resolved.awaited));
			TRY(try_to_count(pipeline, record, thread, true, &resolved));
		}
		if (!resolved.awaited) {
			*counted = describe(pipeline, &resolved);
			return NULL;
		}
	}

	/*
	 * One batch of records may be long, and the rest of it need not wait if the load has ended.
	 */
	if (pipeline->waiting.samples.count % SAMPLES_PER_POLL == SAMPLES_PER_POLL - 1)
		TRY(image_cache_poll(pipeline_images(pipeline)));
	return waiting_samples_add(&pipeline->waiting, record, thread, resolved.awaited);
}

static struct error *count_waiting(struct pipeline *pipeline, struct waiting_sample *sample,
				   bool may_wait)
{
	struct resolved_sample resolved;
	struct error *err =
		try_to_count(pipeline, &sample->record, &sample->thread, may_wait, &resolved);

	sample->awaited = resolved.awaited;
	return err;
}

static struct error *retry(void *context, struct waiting_sample *sample)
{
	return count_waiting(context, sample, true);
}

static struct error *count_without_waiting(void *context, struct waiting_sample *sample)
{
	return count_waiting(context, sample, false);
}

struct error *pipeline_poll_images(struct pipeline *pipeline)
{
	struct waiting_samples *waiting = &pipeline->waiting;

	TRY(image_cache_poll(pipeline_images(pipeline)));
	TRY(waiting_samples_retry(waiting, false, retry, pipeline));
	return waiting_samples_are_too_many(waiting)
		       ? waiting_samples_retry(waiting, true, count_without_waiting, pipeline)
		       : NULL;
}

struct error *pipeline_await_images(struct pipeline *pipeline)
{
	while (pipeline->waiting.samples.count) {
		struct image *awaited = pipeline->waiting.samples.items[0]->awaited;
		if (awaited)
			TRY(image_cache_wait(pipeline_images(pipeline), awaited));
		TRY(pipeline_poll_images(pipeline));
	}
	return NULL;
}
