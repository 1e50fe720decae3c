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
	size_t last_count;
	struct {
		frame_id frame;
		node_id node;
	} last[STACK_MAX_FRAMES];
};

void stack_tree_deinit(struct stack_tree *tree);

/* `list` is not empty. Nothing else may add nodes to the profile. */
MUST_CHECK struct error *stack_tree_intern(struct stack_tree *tree, struct profile *profile,
					   const struct frame_list *list, node_id *id);

/* Drops every id. Call it when the profile is replaced. */
void stack_tree_reset(struct stack_tree *tree);

/* Roughly the memory that grows with the profile. */
static inline size_t stack_tree_bytes(const struct stack_tree *tree)
{
	return table_bytes(&tree->branches);
}
