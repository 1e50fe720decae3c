// SPDX-License-Identifier: GPL-3.0-or-later
/* What a report is asked to show. */
#pragma once

#include "report/views/keys.h"

enum view_kind {
	VIEW_FLAT,	/* each sample counts where it fell */
	VIEW_INCLUSIVE, /* and, as a total, once for each row that its stack passes through */
	VIEW_CALLGRAPH, /* and once for each pair of a caller and a callee */
	VIEW_TREE,	/* a calltree, with one level of keys; the kinds above make a table */
	VIEW_DIFF,	/* a comparison of two profiles, with one level of keys */
	VIEW_THREADS,	/* a thread_summary of wall-clock time, with no keys; only for text */
};

enum sort_key {
	SORT_SAMPLE,
	SORT_VMA,
	SORT_SYMBOL,
	SORT_DEBUG,
	SORT_IMAGE,
	SORT_APPLICATION,
	SORT_KINDS,
};

/* Distinct keys, the most significant first. All zeroes is the heaviest row first. */
struct sort_order {
	enum sort_key items[SORT_KINDS];
	size_t count;
	bool is_reversed;
};

static inline bool sort_order_has(const struct sort_order *order, enum sort_key wanted)
{
	for (size_t i = 0; i < order->count; i++) {
		if (order->items[i] == wanted)
			return true;
	}
	return false;
}

/* What is shown beside the rows' keys and weights. */
struct view_extras {
	bool details;	     /* the deepest level is each function's instructions, by address */
	bool sources;	     /* where each function begins in the source, and each detail's line */
	bool starts;	     /* the address of each function */
	bool running_totals; /* of the rows so far */
	bool global_shares;  /* of all samples, also in rows that lie below another */
};

struct view {
	enum view_kind kind;
	enum view_kind compared; /* of a VIEW_DIFF: VIEW_FLAT, VIEW_INCLUSIVE or VIEW_TREE */
	struct key_list levels[KEY_KINDS];
	size_t depth;
	struct key_list column_keys; /* what tells classes apart, besides the event */
	double threshold;	     /* the least percentage of some class that a row needs */
	struct sort_order order;
	struct view_extras extras;
	bool is_inverted;	/* a tree goes from the leaves up */
	bool leads_with_change; /* a comparison has the order and the layout for a terminal */
	bool is_oprofile_diff;	/* a comparison has the order and the columns of opreport */
	bool is_summary;	/* text shows it as an outline, and not as a list */
};

static inline bool view_has_stacks(const struct view *view)
{
	return view->kind != VIEW_FLAT && view->kind != VIEW_DIFF && view->kind != VIEW_THREADS;
}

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
		if (*key != KEY_IMAGE && !key_is_function(*key))
			key_list_add(&keys, *key);
	}
	return keys;
}
