// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The selected samples as trees of named functions, outermost caller first. Inlined calls are
 * calls like any other, and stacks that are not whole hang below the function "[truncated]".
 *
 * There is one tree for each combination of the keys that the caller asks for, such as KEY_PID,
 * KEY_TID and KEY_COMM for threads, and always one for each event. Trees can be thousands of calls
 * deep: use a call_walk, never recursion.
 */
#pragma once

#include "report/views/keys.h"

/* An index among a calltree's calls. 0 means none. A call's id is above its parent's. */
typedef uint32_t call_id;

/* A function, as reached by one path. The top of a tree has no parent and no function. */
struct call {
	call_id parent;
	call_id first_child;  /* the heaviest */
	call_id next_sibling; /* the next heaviest */
	function_id function; /* see names_function() */
	struct weight self; /* the samples that fell in it; if inverted, 0 below the first level */
	struct weight total;
};

struct call_root {
	struct call_group {
		uint32_t values[KEY_KINDS]; /* by key, for key_cell(); KEY_EVENT's is always set */
	} group;
	call_id top;
};

/* Starts as all zeroes. */
struct calltree {
	const struct dataset *data;
	struct key_list keys;		/* as they were asked for */
	VECTOR(struct call_root) roots; /* by event, and then the heaviest first */
	VECTOR(struct call) calls;
	struct weight *event_totals; /* by event id: the sum of its trees */
	bool is_inverted;	     /* see calltree_invert() */
};

/* Afterwards every call's function is below data->names.functions.count. */
MUST_CHECK struct error *calltree_build(struct calltree *tree, struct dataset *data,
					const struct key_list *keys);

/* For formats that know only names: one function stands for all that have its label. */
MUST_CHECK struct error *calltree_build_by_label(struct calltree *tree, struct dataset *data,
						 const struct key_list *keys);

typedef struct error *calltree_visitor(const struct calltree *tree, const struct call_root *root,
				       void *context);

/*
 * For sums over samples, which need no whole trees. Builds and visits one small tree at a time,
 * with siblings in no order. Every sample is in one of them, and those with the same values of
 * `keys` are visited in succession.
 */
MUST_CHECK struct error *calltree_visit_parts(struct dataset *data, const struct key_list *keys,
					      calltree_visitor *visit, void *context);

/* Leaves siblings in no order, and fills `ends` with the call that each count's stack ends in. */
MUST_CHECK struct error *calltree_build_unsorted(struct calltree *tree, struct dataset *data,
						 const struct key_list *keys, call_id *ends);

/*
 * Turns built trees upside down. A top's children become the functions that samples fell in, and a
 * call's children its callers. A call's total is then the samples whose stacks end with its path.
 *
 * A call with under `threshold` percent of its event gets no children, which saves most of the time
 * and memory. After a failure, the tree can only be passed to calltree_deinit().
 */
MUST_CHECK struct error *calltree_invert(struct calltree *tree, double threshold);
void calltree_deinit(struct calltree *tree);

/* For the builders above: sorts all of a call's children, and links them in that order. */
void calltree_link_children(struct calltree *tree, call_id parent, call_id *children, size_t count);

/* Calls names_locate() for the calls that have `threshold` percent of their event. */
MUST_CHECK struct error *calltree_locate(const struct calltree *tree, struct names *names,
					 double threshold);

static inline const struct function *call_function(const struct calltree *tree,
						   const struct call *call)
{
	return names_function(&tree->data->names, call->function);
}

/* The samples whose path ends at the call. Unless the tree is inverted, that is its `self`. */
static inline struct weight call_remainder(const struct calltree *tree, const struct call *call)
{
	const struct call *calls = tree->calls.items;
	struct weight rest = call->total;

	if (!tree->is_inverted)
		return call->self;
	for (call_id child = call->first_child; child; child = calls[child].next_sibling) {
		rest.samples -= calls[child].total.samples;
		rest.period -= calls[child].total.period;
	}
	return rest;
}

/* The root's values, with the call's image and function. */
static inline struct call_group call_values(const struct calltree *tree,
					    const struct call_root *root, const struct call *call)
{
	struct call_group all = root->group;
	all.values[KEY_IMAGE] = call_function(tree, call)->key.image;
	all.values[KEY_SYMBOL] = all.values[KEY_FUNCTION] = call->function;
	return all;
}

/*
 * Visits every call below a top twice, depth first: on the way in, and on the way out.
 *
 *	for (struct call_walk walk = call_walk_start(tree, root); call_walk_next(&walk);)
 *
 * To skip what lies below a call, and its second visit, set `is_leaving` on the way in.
 */
struct call_walk {
	const struct call *calls;
	const struct call *call;
	uint32_t depth; /* 1 for the top's children */
	bool is_leaving;
};

static inline struct call_walk call_walk_start(const struct calltree *tree,
					       const struct call_root *root)
{
	return (struct call_walk){ .calls = tree->calls.items,
				   .call = &tree->calls.items[root->top] };
}

static inline bool call_walk_next(struct call_walk *walk)
{
	const struct call *call = walk->call;

	if (!walk->is_leaving && call->first_child) {
		walk->call = &walk->calls[call->first_child];
		walk->depth++;
	} else if (!walk->is_leaving) {
		walk->is_leaving = true;
	} else if (call->next_sibling) {
		walk->call = &walk->calls[call->next_sibling];
		walk->is_leaving = false;
	} else {
		walk->call = &walk->calls[call->parent];
		walk->depth--;
	}
	return walk->depth > 0;
}
