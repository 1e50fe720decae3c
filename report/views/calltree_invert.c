// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Builds an inverted tree one call at a time. Each call has a list of the stacks that pass through
 * it, and its children are found by splitting that list by the next caller of each stack.
 *
 * Stacks share their outer frames but seldom their inner ones, so an inverted tree can be many
 * times as large as the original. In this order, a call's total is known before anything below it
 * is built, and what lies below a call that misses the threshold never is.
 */
#include "report/views/calltree.h"

/* A call of the original tree that has samples of its own. */
struct stack {
	struct weight weight;
	call_id frame; /* in the original tree: the innermost call that is still to be placed */
	uint32_t next; /* in its list: an index among the stacks plus one, or 0 */
};

/* A call of the inverted tree whose children are still to be built. */
struct pending_call {
	call_id call;
	uint32_t stacks; /* the head of its list */
};

struct inverter {
	struct calltree *tree;
	VECTOR(struct call) original;
	VECTOR(struct stack) stacks; /* of one root */
	VECTOR(struct pending_call) pending;
	VECTOR(call_id) siblings;
	call_id *function_calls; /* by function id: its latest call */
};

static void inverter_deinit(struct inverter *inverter)
{
	free(inverter->function_calls);
	vector_deinit(&inverter->siblings);
	vector_deinit(&inverter->pending);
	vector_deinit(&inverter->stacks);
	vector_deinit(&inverter->original);
}

/* Lists the stacks below a top of the original tree. The last one is the head of the list. */
static struct error *list_stacks(struct inverter *inverter, call_id top)
{
	const struct call *calls = inverter->original.items;

	inverter->stacks.count = 0;
	for (struct call_walk walk = { .calls = calls, .call = &calls[top] };
	     call_walk_next(&walk);) {
		if (walk.is_leaving || !walk.call->self.samples)
			continue;
		struct stack stack = { .weight = walk.call->self,
				       .frame = (call_id)(walk.call - calls),
				       .next = (uint32_t)inverter->stacks.count };
		TRY(vector_push(&inverter->stacks, stack));
	}
	return NULL;
}

/* Finds or adds the child for `function`. The children are the latest calls, from `first` on. */
static struct error *find_child(struct inverter *inverter, call_id parent, call_id first,
				function_id function, struct pending_call **child)
{
	struct calltree *tree = inverter->tree;
	call_id *id = &inverter->function_calls[function];

	if (*id < first) {
		*id = (call_id)tree->calls.count;
		TRY(vector_push(&tree->calls,
				(struct call){ .parent = parent, .function = function }));
		TRY(vector_push(&inverter->pending, (struct pending_call){ .call = *id }));
		TRY(vector_push(&inverter->siblings, *id));
	}
	*child = &inverter->pending.items[inverter->pending.count - (tree->calls.count - *id)];
	return NULL;
}

static struct error *add_children(struct inverter *inverter, struct pending_call parent)
{
	struct calltree *tree = inverter->tree;
	call_id first = (call_id)tree->calls.count;
	bool is_top = !tree->calls.items[parent.call].parent;

	inverter->siblings.count = 0;
	for (uint32_t at = parent.stacks, next; at; at = next) {
		struct stack *stack = &inverter->stacks.items[at - 1];
		const struct call *frame = &inverter->original.items[stack->frame];
		next = stack->next;
		if (!frame->parent)
			continue;

		struct pending_call *child;
		TRY(find_child(inverter, parent.call, first, frame->function, &child));
		struct call *call = &tree->calls.items[child->call];
		weight_add(&call->total, stack->weight);
		if (is_top)
			call->self = call->total;
		stack->frame = frame->parent;
		stack->next = child->stacks;
		child->stacks = at;
	}
	calltree_link_children(tree, parent.call, inverter->siblings.items,
			       inverter->siblings.count);
	return NULL;
}

static struct error *invert_root(struct inverter *inverter, struct call_root *root,
				 double threshold)
{
	struct calltree *tree = inverter->tree;
	struct weight event_total = tree->event_totals[root->group.values[KEY_EVENT]];
	struct call top = { .total = inverter->original.items[root->top].total };

	TRY(list_stacks(inverter, root->top));
	root->top = (call_id)tree->calls.count;
	TRY(vector_push(&tree->calls, top));
	TRY(add_children(inverter,
			 (struct pending_call){ root->top, (uint32_t)inverter->stacks.count }));

	while (inverter->pending.count) {
		struct pending_call next = inverter->pending.items[--inverter->pending.count];
		if (weight_percent(tree->calls.items[next.call].total, event_total) >= threshold)
			TRY(add_children(inverter, next));
	}
	return NULL;
}

struct error *calltree_invert(struct calltree *tree, double threshold)
{
	CLEANUP(inverter_deinit)
	struct inverter inverter = {
		.tree = tree,
		.original.raw = tree->calls.raw,
		.function_calls = calloc(tree->data->names.functions.count + 1, sizeof(call_id)),
	};
	tree->calls.raw = (struct vector){ 0 };
	tree->is_inverted = true;
	TRY_ALLOC(inverter.function_calls);

	TRY(vector_push(&tree->calls, (struct call){ 0 }));
	FOR_EACH(root, &tree->roots)
		TRY(invert_root(&inverter, root, threshold));
	return NULL;
}
