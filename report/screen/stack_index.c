// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/stack_index.h"

#include "report/data/call_site.h"
#include "report/views/calltree.h"

void stack_index_deinit(struct stack_index *index)
{
	free(index->calls);
	free(index->stacks);
	free(index->sums);
	free(index->identities);
}

static call_position add_call(struct stack_index *index, function_id function, call_position parent)
{
	index->calls[index->call_count] =
		(struct indexed_call){ .function = function, .parent = parent };
	return index->call_count++;
}

/* Fills `positions`, which goes by call id. */
static void add_tree(struct stack_index *index, const struct calltree *tree,
		     const struct call_root *root, call_position *positions)
{
	call_position at = add_call(index, NO_FUNCTION, index->call_count);

	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);) {
		if (walk.is_leaving) {
			index->calls[at].end = index->call_count;
			at = index->calls[at].parent;
		} else {
			at = add_call(index, walk.call->function, at);
			positions[walk.call - tree->calls.items] = at;
		}
	}
	index->calls[at].end = index->call_count;
}

/* Moves the end of each stack up to its call site. `ends` is as for sort_stacks(). */
static struct error *charge_callers(struct dataset *data, const struct calltree *tree,
				    call_id *ends, node_id *leaves)
{
	const struct call *calls = tree->calls.items;
	CLEANUP(call_site_finder_deinit) struct call_site_finder finder = { 0 };

	TRY(call_site_finder_init(&finder, data));
	for (size_t i = 0; i < data->counts.count; i++) {
		function_id caller;
		leaves[i] = call_site_find(&finder, &data->counts.items[i]->site).caller;
		TRY(names_resolve_innermost(&data->names,
					    data->profile.nodes.items[leaves[i]].frame, &caller));
		while (calls[ends[i]].parent && calls[ends[i]].function != caller)
			ends[i] = calls[ends[i]].parent;
	}
	return NULL;
}

/* A counting sort. `ends` and `leaves` have the last call and node of each of the dataset's counts.
 */
static void sort_stacks(struct stack_index *index, const call_id *ends, const node_id *leaves,
			const call_position *positions)
{
	for (uint32_t i = 0; i < index->stack_count; i++)
		index->calls[positions[ends[i]]].first_stack++;
	for (call_position at = 1; at <= index->call_count; at++)
		index->calls[at].first_stack += index->calls[at - 1].first_stack;
	for (uint32_t i = 0; i < index->stack_count; i++) {
		struct profile_count *stack =
			&index->stacks[--index->calls[positions[ends[i]]].first_stack];
		*stack = *index->data->counts.items[i];
		stack->site.node = leaves[i];
	}
}

/* Ids depend on the order of naming, so they change whenever a live session grows. */
static struct error *identify_functions(struct stack_index *index)
{
	const struct names *names = &index->data->names;

	index->function_count = names->functions.count;
	index->identities = calloc(index->function_count + 1, sizeof(*index->identities));
	TRY_ALLOC(index->identities);
	for (function_id id = 0; id < index->function_count; id++) {
		const struct function *function = names_function(names, id);
		const struct profile_image *image =
			&names->profile->images.items[function->key.image];
		const char *path = profile_text(names->profile, image->path);
		const char *build = profile_text(names->profile, image->build_id);

		/* JIT code moves, so its address is left out. */
		uint64_t hash = image->kind == IMAGE_JIT ? image->pid : function->key.start.value;
		hash = XXH3_64bits_withSeed(path, strlen(path), hash + function->key.inlined_line);
		hash = XXH3_64bits_withSeed(build, strlen(build), hash + function->key.kind);
		index->identities[id] =
			XXH3_64bits_withSeed(function->label, strlen(function->label), hash);
	}
	return NULL;
}

struct error *stack_index_build(struct stack_index *index, struct dataset *data,
				bool charges_callers)
{
	const struct key_list programs = { { KEY_APPLICATION }, 1 };
	size_t count = data->counts.count;
	CLEANUP(calltree_deinit) struct calltree tree = { 0 };
	AUTO_FREE call_id *ends = calloc(count + 1, sizeof(*ends));
	AUTO_FREE node_id *leaves = calloc(count + 1, sizeof(*leaves));

	TRY_ALLOC(ends && leaves);
	for (size_t i = 0; i < count; i++)
		leaves[i] = data->counts.items[i]->site.node;
	TRY(calltree_build_unsorted(&tree, data, &programs, ends));
	if (charges_callers)
		TRY(charge_callers(data, &tree, ends, leaves));

	AUTO_FREE call_position *positions = calloc(tree.calls.count, sizeof(*positions));
	*index = (struct stack_index){
		.data = data,
		.calls = calloc(tree.calls.count + 1, sizeof(*index->calls)),
		.stacks = calloc(count + 1, sizeof(*index->stacks)),
		.stack_count = (uint32_t)count,
		.sums = calloc(count + 1, sizeof(*index->sums)),
	};
	TRY_ALLOC(positions && index->calls && index->stacks && index->sums);
	FOR_EACH(root, &tree.roots)
		add_tree(index, &tree, root, positions);
	sort_stacks(index, ends, leaves, positions);
	return identify_functions(index);
}

static bool is_within(const struct narrowing *narrowing, const struct profile_task *task,
		      const struct sample_key *site)
{
	return (!narrowing->has_pid || task->pid == narrowing->pid) &&
	       (!narrowing->has_tid || task->tid == narrowing->tid) &&
	       (!narrowing->state || site->state == narrowing->state);
}

void stack_index_narrow(struct stack_index *index, const struct narrowing *narrowing)
{
	const struct profile_task *tasks = index->data->profile.tasks.items;
	struct weight sum = { 0 };

	index->event_total = sum;
	for (uint32_t i = 0; i < index->stack_count; i++) {
		const struct profile_count *stack = &index->stacks[i];
		if (stack->site.event == narrowing->event) {
			weight_add(&index->event_total, stack->weight);
			if (is_within(narrowing, &tasks[stack->site.task], &stack->site))
				weight_add(&sum, stack->weight);
		}
		index->sums[i + 1] = sum;
	}
}

function_id stack_index_find(const struct stack_index *index, uint64_t identity)
{
	for (function_id id = 0; id < index->function_count; id++) {
		if (index->identities[id] == identity)
			return id;
	}
	return NO_FUNCTION;
}
