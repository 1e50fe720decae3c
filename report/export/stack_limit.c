// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/stack_limit.h"

#include <inttypes.h>

enum {
	SEARCH_STEPS = 56 /* of a bisection: a double has no more bits */
};

/* A count, or one that others may be merged into. */
struct candidate {
	struct sample_key key;
	uint32_t parent; /* an index plus one, below this one's; 0 if it cannot be merged further */
	struct weight own;
	struct weight merged; /* with what its children have passed up */
};

struct named_task {
	struct task_name {
		string_id comm;
		string_id cgroup;
	} key;
	task_id task;
};

struct limiter {
	const struct dataset *data;
	TABLE(struct task_name, struct named_task) tasks;
	TABLE(struct sample_key, struct candidate) candidates;
	VECTOR(struct sample_key) path;
};

static void limiter_deinit(struct limiter *limiter)
{
	vector_deinit(&limiter->path);
	table_deinit(&limiter->candidates);
	table_deinit(&limiter->tasks);
}

/* Moves `key` one step towards the most general one. Returns false if it is there already. */
static bool generalize(const struct profile *profile, struct sample_key *key)
{
	node_id caller = profile->nodes.items[key->node].caller;

	if (!key->node)
		return false;
	if (caller)
		key->node = caller;
	else if (key->task)
		key->task = 0;
	else
		*key = (struct sample_key){ .event = key->event,
					    .stack_end = STACK_WHOLE,
					    .state = key->state };
	return true;
}

static struct error *first_key(struct limiter *limiter, const struct sample_key *site,
			       struct sample_key *key)
{
	const struct profile_task *task = &limiter->data->profile.tasks.items[site->task];
	struct task_name name = { task->comm, task->cgroup };
	struct named_task *named = table_intern(&limiter->tasks, &name);
	TRY_ALLOC(named);

	named->task = named->task ? named->task : site->task;
	*key = (struct sample_key){
		.event = site->event,
		.task = named->task,
		.node = site->node,
		.stack_end =
			dataset_is_truncated(limiter->data, site) ? STACK_TOO_DEEP : STACK_WHOLE,
		.state = site->state,
	};
	return NULL;
}

static struct error *add_count(struct limiter *limiter, const struct profile_count *count)
{
	struct sample_key key;
	TRY(first_key(limiter, &count->site, &key));

	struct candidate *found;
	while (!(found = table_find(&limiter->candidates, &key))) {
		TRY(vector_push(&limiter->path, key));
		if (!generalize(&limiter->data->profile, &key))
			break;
	}
	while (limiter->path.count) {
		uint32_t parent = found ? table_index(&limiter->candidates, found) + 1 : 0;
		key = limiter->path.items[--limiter->path.count];
		TRY_ALLOC(found = table_intern(&limiter->candidates, &key));
		found->parent = parent;
	}
	TRY_ALLOC(found);
	weight_add(&found->own, count->weight);
	return NULL;
}

/*
 * Merges each candidate with fewer than `min_samples` into its parent, and counts those that stay.
 * Most have one sample. The index is a tie-breaker, so that the result can come close to the limit.
 */
static uint64_t merge_light(struct limiter *limiter, double min_samples)
{
	struct candidate *all = limiter->candidates.items;
	size_t count = limiter->candidates.count;
	uint64_t kept = 0;

	FOR_EACH(candidate, &limiter->candidates)
		candidate->merged = candidate->own;
	for (size_t i = count; i--;) {
		if (all[i].parent &&
		    (double)all[i].merged.samples + (double)i / (double)count < min_samples) {
			weight_add(&all[all[i].parent - 1].merged, all[i].merged);
			all[i].merged = (struct weight){ 0 };
		}
		kept += all[i].merged.samples > 0;
	}
	return kept;
}

struct error *stack_limit_apply(const struct dataset *data, uint64_t limit, count_list *counts)
{
	CLEANUP(limiter_deinit) struct limiter limiter = { .data = data };
	FOR_EACH(count, &data->counts)
		TRY(add_count(&limiter, *count));

	double high = (double)data->selected_samples + 1;
	uint64_t min_stacks = merge_light(&limiter, high);
	if (min_stacks > limit)
		return error_usage("--max-stacks must be at least %" PRIu64
				   " here, so that events and states stay apart",
				   min_stacks);

	double low = 0;
	for (int step = 0; step < SEARCH_STEPS; step++) {
		double middle = (low + high) / 2;
		*(merge_light(&limiter, middle) <= limit ? &high : &low) = middle;
	}
	merge_light(&limiter, high);
	FOR_EACH(candidate, &limiter.candidates) {
		if (candidate->merged.samples)
			TRY(vector_push(counts, (struct profile_count){ candidate->key,
									candidate->merged }));
	}
	return NULL;
}
