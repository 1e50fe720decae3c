// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Walks a directory tree by descriptors and follows no symbolic link, so a concurrent rename cannot
 * lead it outside. It replaces fts(3), which crashes in glibc when memory runs out.
 */
#pragma once

#include "libbase/error.h"

struct tree_entry {
	int parent; /* the directory that holds `name` */
	const char *name;
	const char *path; /* relative to the top of the walk */
	bool is_directory;
};

typedef struct error *tree_visitor(void *context, const struct tree_entry *entry);

#define TREE_WALK_ANY_DEPTH 256

/*
 * Visits the entries up to `max_depth` levels below `top`, which may be an O_PATH descriptor. A
 * directory is visited after its content. One that cannot be listed counts as empty.
 */
MUST_CHECK struct error *tree_walk(int top, unsigned max_depth, tree_visitor *visit, void *context);

/*
 * Removes as much as it can of what lies up to `max_depth` levels below `top`, except on other file
 * systems. Returns the first failure, which names the entry.
 */
MUST_CHECK struct error *tree_remove_content(int top, unsigned max_depth);
