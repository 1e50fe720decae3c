// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stack_tree.h"

void stack_tree_deinit(struct stack_tree *tree)
{
	table_deinit(&tree->branches);
}

void stack_tree_reset(struct stack_tree *tree)
{
	tree->last_count = 0;
	table_clear(&tree->branches);
}

/*
 * The nodes of a new stack get consecutive ids, so most nodes are found at their caller's id plus
 * 1. Only the others go into the hash table, which is about one for each distinct stack.
 */
static struct error *intern_node(struct stack_tree *tree, struct profile *profile,
				 struct profile_node node, node_id *id)
{
	__auto_type nodes = &profile->nodes;

	*id = node.caller + 1;
	if (*id < nodes->count) {
		if (nodes->items[*id].caller == node.caller &&
		    nodes->items[*id].frame == node.frame)
			return NULL;

		struct stack_branch *branch = table_intern(&tree->branches, &node);
		TRY_ALLOC(branch);
		*id = branch->id = branch->id ? branch->id : nodes->count;
	}
	if (*id == nodes->count)
		TRY_ALLOC(table_append(nodes, &node));
	return NULL;
}

struct error *stack_tree_extend(struct stack_tree *tree, struct profile *profile, node_id callers,
				const struct frame_list *list, node_id *id)
{
	const frame_id *outermost = &list->frames[list->count - 1];
	size_t comparable = callers == tree->last_callers ? MIN(list->count, tree->last_count) : 0;
	size_t shared = 0;

	while (shared < comparable && tree->last_frames[shared] == *(outermost - shared))
		shared++;

	*id = shared ? tree->last_nodes[shared - 1] : callers;
	tree->last_callers = callers;
	for (tree->last_count = shared; tree->last_count < list->count; tree->last_count++) {
		const struct profile_node node = { *id, *(outermost - tree->last_count) };
		TRY(intern_node(tree, profile, node, id));
		tree->last_frames[tree->last_count] = node.frame;
		tree->last_nodes[tree->last_count] = *id;
	}
	return NULL;
}
