// SPDX-License-Identifier: GPL-3.0-or-later
/* Interns stacks of frames as nodes of a profile's call tree. */
#pragma once

#include "collector/pipeline/record.h"

/* A stack, innermost frame first. */
struct frame_list {
	size_t count;
	frame_id frames[STACK_MAX_FRAMES];
};

struct stack_branch {
	struct profile_node node;
	node_id id;
};

/* All zeroes is an empty tree. */
struct stack_tree {
	TABLE(struct profile_node, struct stack_branch) branches;

	/*
	 * The previous stack, outermost frame first. The next one usually shares its outer frames.
	 */
	node_id last_callers;
	size_t last_count;
	frame_id last_frames[STACK_MAX_FRAMES];
	node_id last_nodes[STACK_MAX_FRAMES];
};

void stack_tree_deinit(struct stack_tree *tree);

/* Like stack_tree_intern(), for a list whose outermost frame was called from `callers`. */
MUST_CHECK struct error *stack_tree_extend(struct stack_tree *tree, struct profile *profile,
					   node_id callers, const struct frame_list *list,
					   node_id *id);

/* `list` is not empty. Nothing else may add nodes to the profile. */
MUST_CHECK static inline struct error *stack_tree_intern(struct stack_tree *tree,
							 struct profile *profile,
							 const struct frame_list *list, node_id *id)
{
	return stack_tree_extend(tree, profile, 0, list, id);
}

/* Drops every id. Call it when the profile is replaced. */
void stack_tree_reset(struct stack_tree *tree);

/* Roughly the memory that grows with the profile. */
static inline size_t stack_tree_bytes(const struct stack_tree *tree)
{
	return table_bytes(&tree->branches);
}
