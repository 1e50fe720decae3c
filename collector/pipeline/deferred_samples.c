// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/deferred_samples.h"

#include "libbase/clock.h"

static void remove_process(struct deferred_samples *deferred, struct pending_process *process)
{
	uintptr_t key = process->key;

	deferred->count -= process->samples.count;
	vector_deinit(&process->samples);
	jit_unref(process->jit);
	table_remove(&deferred->processes, &key);
}

void deferred_samples_init(struct deferred_samples *deferred, struct deferred_options options)
{
	*deferred = (struct deferred_samples){ .options = options };
}

void deferred_samples_deinit(struct deferred_samples *deferred)
{
	while (deferred->processes.count)
		remove_process(deferred, deferred->processes.items);
	table_deinit(&deferred->processes);
}

static struct error *recount(struct deferred_samples *deferred, struct jit *jit,
			     struct pending_sample *pending, bool must_finalize, bool *is_final)
{
	struct profile *profile = deferred->options.resolver->options.symbolizer->profile;
	struct profile_sample *sample = &pending->sample;
	struct fixed_stack fixed;

	TRY(jit_advance(jit, sample->time));
	TRY(stack_fixup(deferred->options.resolver, jit, pending, &fixed));
	if (fixed.key.node != sample->site.node) {
		TRY(timeline_uncount(deferred->options.timeline, sample));
		sample->site = fixed.key;
		TRY(timeline_count(deferred->options.timeline, sample));
	}
	pending->was_reached = jit_has_reached(jit, sample->time);
	*is_final = fixed.is_final || must_finalize;
	if (!*is_final)
		return NULL;
	profile->stats[STAT_AMBIGUOUS] +=
		fixed.is_ambiguous ? profile_sample_weight(sample).samples : 0;
	return timeline_trace(deferred->options.timeline, sample);
}

static struct error *recount_all(struct deferred_samples *deferred, struct pending_process *process,
				 bool must_finalize)
{
	size_t kept = 0;

	FOR_EACH(pending, &process->samples) {
		bool is_final;
		TRY(recount(deferred, process->jit, pending, must_finalize, &is_final));
		if (!is_final)
			process->samples.items[kept++] = *pending;
	}
	deferred->count -= process->samples.count - kept;
	process->samples.count = kept;
	return NULL;
}

static struct error *find_process(struct deferred_samples *deferred, struct jit *jit,
				  struct pending_process **process)
{
	*process = table_intern(&deferred->processes, &(uintptr_t){ (uintptr_t)jit });
	TRY_ALLOC(*process);
	if (!(*process)->jit)
		(*process)->jit = jit_ref(jit);
	return NULL;
}

struct error *deferred_samples_prepare(struct deferred_samples *deferred, struct jit *jit,
				       uint64_t time)
{
	if (time >= jit->polled_at) {
		struct pending_process *process;
		bool has_changed;

		jit->polled_at =
			deferred->options.is_live ? clock_now(CLOCK_MONOTONIC) : UINT64_MAX;
		TRY(find_process(deferred, jit, &process));
		TRY(jit_poll(jit, PERF_MAP_READ_SOME, &has_changed));
		if (has_changed)
			TRY(recount_all(deferred, process, false));
	}
	return jit_advance(jit, time);
}

struct error *deferred_samples_add(struct deferred_samples *deferred, struct jit *jit,
				   struct profile_sample sample, struct leaf_caller_candidates leaf)
{
	const struct pending_sample pending = { sample, leaf, jit_has_reached(jit, sample.time) };
	struct pending_process *process;

	TRY(find_process(deferred, jit, &process));
	TRY(vector_push(&process->samples, pending));
	deferred->count++;
	return NULL;
}

static struct error *add_warning(struct jit *jit, struct string_pool *warnings)
{
	AUTO_BUFFER struct buffer line = { 0 };
	string_id id;

	TRY(jit_advance(jit, UINT64_MAX));
	jit_describe_errors(jit, &line);
	TRY(buffer_check(&line));
	return string_pool_add(warnings, buffer_text(&line), &id);
}

struct error *deferred_samples_finalize(struct deferred_samples *deferred,
					enum finalize_scope which, struct string_pool *warnings)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = deferred->processes.count; index--;) {
		struct pending_process *process = &deferred->processes.items[index];
		/* If ours is the only reference to the JIT state, its process is gone. */
		bool is_over = which == FINALIZE_LAST || process->jit->references == 1;
		bool is_final = is_over || which == FINALIZE_ALL;
		bool has_changed;

		if (!is_over && !process->samples.count)
			continue;
		if (is_over)
			jit_mark_ended(process->jit);
		TRY(jit_poll(process->jit, is_final ? PERF_MAP_READ_ALL : PERF_MAP_READ_SOME,
			     &has_changed));
		if (has_changed || is_final)
			TRY(recount_all(deferred, process, is_final));
		if (is_over) {
			TRY(add_warning(process->jit, warnings));
			remove_process(deferred, process);
		}
	}
	return NULL;
}
