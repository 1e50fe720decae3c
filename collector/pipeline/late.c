// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/late.h"

#include "libbase/clock.h"

static struct profile *profile_of(const struct late_names *late)
{
	return late->stacks->namer->profile;
}

static void forget(struct late_names *late, struct doubtful_process *process)
{
	uintptr_t key = process->key;

	late->doubt_count -= process->doubts.count;
	vector_deinit(&process->doubts);
	jit_unref(process->jit);
	table_remove(&late->processes, &key);
}

void late_names_deinit(struct late_names *late)
{
	while (late->processes.count)
		forget(late, late->processes.items);
	table_deinit(&late->processes);
	string_pool_deinit(&late->warnings);
}

struct renaming {
	struct namer *namer;
	const struct jit *jit;
	const struct doubt *doubt;
	bool is_leaf;
	bool is_final;
	bool is_ambiguous;
};

static struct error *rename_frame(void *context, struct user_frame *found)
{
	struct renaming *renaming = context;
	const struct profile *profile = renaming->namer->profile;
	const struct profile_frame frame = profile->frames.items[found->frame];
	uint32_t kind = profile->images.items[frame.image].kind;
	bool is_leaf = renaming->is_leaf;

	/* Only a jitdump gives code its bytes, and what it had said of that time holds. */
	renaming->is_leaf = false;
	if ((kind != IMAGE_JIT && kind != IMAGE_ANON) ||
	    (renaming->doubt->was_reached && profile->symbols.items[frame.symbol].code))
		return NULL;

	struct runtime_addr address = { frame.address.value };
	uint64_t time = renaming->doubt->sample.time;
	struct jit_answer answer = renaming->doubt->was_reached
					   ? jit_find_again(renaming->jit, address, time)
					   : jit_find(renaming->jit, address, time);
	if (!answer.code && renaming->doubt->was_reached && kind == IMAGE_JIT)
		return NULL;
	renaming->is_final &= answer.is_final;
	renaming->is_ambiguous |= is_leaf && answer.is_ambiguous;

	struct generated_place place = { renaming->jit->pid, answer.code, address, frame.flags,
					 jit_problem(renaming->jit) };
	struct user_frame renamed;
	TRY(namer_generated_frame(renaming->namer, place, &renamed));
	if (renamed.frame != found->frame)
		*found = renamed;
	return NULL;
}

static struct error *reconsider(struct late_names *late, struct jit *jit, struct doubt *doubt,
				bool is_last_time, bool *is_settled)
{
	struct profile *profile = profile_of(late);
	struct sample_key *site = &doubt->sample.site;
	struct renaming renaming = { late->stacks->namer, jit, doubt, .is_leaf = true,
				     .is_final = true };
	struct sample_key renamed = *site;

	TRY(jit_advance(jit, doubt->sample.time));
	TRY(stacks_rename(late->stacks, &renamed, &doubt->leaf, rename_frame, &renaming));
	if (renamed.node != site->node) {
		TRY(profile_add_count(profile, site,
				      (struct weight){ UINT64_MAX, -doubt->sample.period }));
		*site = renamed;
		TRY(profile_add_count(profile, site, (struct weight){ 1, doubt->sample.period }));
	}
	doubt->was_reached = jit_has_reached(jit, doubt->sample.time);
	*is_settled = renaming.is_final || is_last_time;
	profile->stats[STAT_AMBIGUOUS] += *is_settled && renaming.is_ambiguous;
	return *is_settled && late->keeps_trace ? vector_push(&profile->trace, doubt->sample)
						: NULL;
}

static struct error *reconsider_all(struct late_names *late, struct doubtful_process *process,
				    bool is_last_time)
{
	size_t kept = 0;

	FOR_EACH(doubt, &process->doubts) {
		bool is_settled;
		TRY(reconsider(late, process->jit, doubt, is_last_time, &is_settled));
		if (!is_settled)
			process->doubts.items[kept++] = *doubt;
	}
	late->doubt_count -= process->doubts.count - kept;
	process->doubts.count = kept;
	return NULL;
}

static struct error *find_process(struct late_names *late, struct jit *jit,
				  struct doubtful_process **process)
{
	*process = table_intern(&late->processes, &(uintptr_t){ (uintptr_t)jit });
	TRY_ALLOC(*process);
	if (!(*process)->jit)
		(*process)->jit = jit_ref(jit);
	return NULL;
}

struct error *late_names_prepare(struct late_names *late, struct jit *jit, uint64_t time)
{
	if (time >= jit->polled_at) {
		struct doubtful_process *process;
		bool has_changed;

		jit->polled_at = late->is_live ? clock_now(CLOCK_MONOTONIC) : UINT64_MAX;
		TRY(find_process(late, jit, &process));
		TRY(jit_poll(jit, &has_changed));
		if (has_changed)
			TRY(reconsider_all(late, process, false));
	}
	return jit_advance(jit, time);
}

struct error *late_names_add(struct late_names *late, struct jit *jit, struct profile_sample sample)
{
	struct doubtful_process *process;

	TRY(find_process(late, jit, &process));
	TRY(vector_push(&process->doubts, (struct doubt){ sample, late->stacks->loose_leaf,
							  jit_has_reached(jit, sample.time) }));
	late->doubt_count++;
	return NULL;
}

static struct error *warn_of_faults(struct late_names *late, struct jit *jit)
{
	AUTO_BUFFER struct buffer line = { 0 };
	string_id id;

	TRY(jit_advance(jit, UINT64_MAX));
	jit_describe_faults(jit, &line);
	TRY(buffer_check(&line));
	return string_pool_add(&late->warnings, buffer_text(&line), &id);
}

struct error *late_names_settle(struct late_names *late, enum settling which)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = late->processes.count; index--;) {
		struct doubtful_process *process = &late->processes.items[index];
		bool is_over = which == SETTLE_LAST || process->jit->references == 1;
		bool has_changed;

		if (!is_over && !process->doubts.count)
			continue;
		TRY(jit_poll(process->jit, &has_changed));
		if (has_changed || is_over || which == SETTLE_ALL)
			TRY(reconsider_all(late, process, is_over || which == SETTLE_ALL));
		if (is_over) {
			TRY(warn_of_faults(late, process->jit));
			forget(late, process);
		}
	}
	return NULL;
}
