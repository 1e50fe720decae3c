// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/deferred_samples.h"

#include "libbase/clock.h"

static struct profile *profile_of(const struct deferred_samples *deferred)
{
	return deferred->stacks->symbolizer->profile;
}

static void forget(struct deferred_samples *deferred, struct pending_process *process)
{
	uintptr_t key = process->key;

	deferred->pending_count -= process->pending.count;
	vector_deinit(&process->pending);
	jit_unref(process->jit);
	table_remove(&deferred->processes, &key);
}

void deferred_samples_deinit(struct deferred_samples *deferred)
{
	while (deferred->processes.count)
		forget(deferred, deferred->processes.items);
	table_deinit(&deferred->processes);
	string_pool_deinit(&deferred->warnings);
}

struct renaming {
	struct symbolizer *symbolizer;
	const struct jit *jit;
	const struct pending_sample *pending_sample;
	bool is_leaf;
	bool is_final;
	bool is_ambiguous;
};

static struct error *rename_frame(void *context, struct user_frame *found)
{
	struct renaming *renaming = context;
	const struct profile *profile = renaming->symbolizer->profile;
	const struct profile_frame frame = profile->frames.items[found->frame];
	uint32_t kind = profile->images.items[frame.image].kind;
	bool is_leaf = renaming->is_leaf;

	/* Only a jitdump gives code its bytes, and what it had said of that time holds. */
	renaming->is_leaf = false;
	if ((kind != IMAGE_JIT && kind != IMAGE_ANON) ||
	    (renaming->pending_sample->was_reached && profile->symbols.items[frame.symbol].code))
		return NULL;

	struct runtime_addr address = { frame.address.value };
	uint64_t time = renaming->pending_sample->sample.time;
	struct jit_lookup answer = renaming->pending_sample->was_reached
					   ? jit_find_again(renaming->jit, address, time)
					   : jit_find(renaming->jit, address, time);
	if (!answer.code && renaming->pending_sample->was_reached && kind == IMAGE_JIT)
		return NULL;
	renaming->is_final &= answer.is_final;
	renaming->is_ambiguous |= is_leaf && answer.is_ambiguous;

	struct jit_location place = { renaming->jit->pid, answer.code, address, frame.flags,
				      jit_problem(renaming->jit) };
	struct user_frame renamed;
	TRY(symbolizer_jit_frame(renaming->symbolizer, place, &renamed));
	if (renamed.frame != found->frame)
		*found = renamed;
	return NULL;
}

static struct error *resymbolize(struct deferred_samples *deferred, struct jit *jit,
				 struct pending_sample *pending_sample, bool is_last_time,
				 bool *is_settled)
{
	struct profile *profile = profile_of(deferred);
	struct sample_key *site = &pending_sample->sample.site;
	struct renaming renaming = { deferred->stacks->symbolizer, jit, pending_sample,
				     .is_leaf = true, .is_final = true };
	struct sample_key renamed = *site;

	TRY(jit_advance(jit, pending_sample->sample.time));
	TRY(stacks_rename(deferred->stacks, &renamed, &pending_sample->leaf, rename_frame,
			  &renaming));
	if (renamed.node != site->node) {
		TRY(profile_add_count(
			profile, site,
			(struct weight){ UINT64_MAX, -pending_sample->sample.period }));
		*site = renamed;
		TRY(profile_add_count(profile, site,
				      (struct weight){ 1, pending_sample->sample.period }));
	}
	pending_sample->was_reached = jit_has_reached(jit, pending_sample->sample.time);
	*is_settled = renaming.is_final || is_last_time;
	profile->stats[STAT_AMBIGUOUS] += *is_settled && renaming.is_ambiguous;
	return *is_settled && deferred->keeps_trace
		       ? vector_push(&profile->trace, pending_sample->sample)
		       : NULL;
}

static struct error *resymbolize_all(struct deferred_samples *deferred,
				     struct pending_process *process, bool is_last_time)
{
	size_t kept = 0;

	FOR_EACH(pending_sample, &process->pending) {
		bool is_settled;
		TRY(resymbolize(deferred, process->jit, pending_sample, is_last_time, &is_settled));
		if (!is_settled)
			process->pending.items[kept++] = *pending_sample;
	}
	deferred->pending_count -= process->pending.count - kept;
	process->pending.count = kept;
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

		jit->polled_at = deferred->is_live ? clock_now(CLOCK_MONOTONIC) : UINT64_MAX;
		TRY(find_process(deferred, jit, &process));
		TRY(jit_poll(jit, &has_changed));
		if (has_changed)
			TRY(resymbolize_all(deferred, process, false));
	}
	return jit_advance(jit, time);
}

struct error *deferred_samples_add(struct deferred_samples *deferred, struct jit *jit,
				   struct profile_sample sample)
{
	struct pending_process *process;

	TRY(find_process(deferred, jit, &process));
	TRY(vector_push(&process->pending,
			(struct pending_sample){ sample, deferred->stacks->leaf_caller_candidates,
						 jit_has_reached(jit, sample.time) }));
	deferred->pending_count++;
	return NULL;
}

static struct error *warn_of_faults(struct deferred_samples *deferred, struct jit *jit)
{
	AUTO_BUFFER struct buffer line = { 0 };
	string_id id;

	TRY(jit_advance(jit, UINT64_MAX));
	jit_describe_errors(jit, &line);
	TRY(buffer_check(&line));
	return string_pool_add(&deferred->warnings, buffer_text(&line), &id);
}

struct error *deferred_samples_finalize(struct deferred_samples *deferred, enum finalizing which)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = deferred->processes.count; index--;) {
		struct pending_process *process = &deferred->processes.items[index];
		bool is_over = which == FINALIZE_LAST || process->jit->references == 1;
		bool has_changed;

		if (!is_over && !process->pending.count)
			continue;
		TRY(jit_poll(process->jit, &has_changed));
		if (has_changed || is_over || which == FINALIZE_ALL)
			TRY(resymbolize_all(deferred, process, is_over || which == FINALIZE_ALL));
		if (is_over) {
			TRY(warn_of_faults(deferred, process->jit));
			forget(deferred, process);
		}
	}
	return NULL;
}
