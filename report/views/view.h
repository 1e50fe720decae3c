// SPDX-License-Identifier: GPL-3.0-or-later
/* What a report is asked to show. */
#pragma once

#include "report/views/keys.h"

enum view_kind {
	VIEW_FLAT,	/* each sample counts where it fell */
	VIEW_INCLUSIVE, /* and, as a total, once for each row that its stack passes through */
	VIEW_CALLGRAPH, /* and once for each pair of a caller and a callee */
	VIEW_TREE,	/* a calltree, with one level of keys; the other kinds make a sheet */
};

struct view {
	enum view_kind kind;
	struct key_list levels[KEY_KINDS];
	size_t depth;
	struct key_list splits; /* what tells classes apart, besides the event */
	double threshold;	/* the least percentage of some class that a row needs */
};

/* Adds a level with one key. */
static inline void view_add_level(struct view *view, enum key key)
{
	key_list_add(&view->levels[view->depth++], key);
}

/* Adds every key of every level, the outermost first. */
static inline void view_list_keys(const struct view *view, struct key_list *keys)
{
	for (size_t level = 0; level < view->depth; level++) {
		FOR_EACH(key, &view->levels[level])
			key_list_add(keys, *key);
	}
}

/* The keys that hold for a whole stack: those that tell the view's call trees apart. */
static inline struct key_list view_stack_keys(const struct view *view)
{
	struct key_list all = { 0 };
	struct key_list keys = { 0 };
	view_list_keys(view, &all);
	FOR_EACH(key, &all) {
		if (*key != KEY_IMAGE && *key != KEY_SYMBOL)
			key_list_add(&keys, *key);
	}
	return keys;
}
