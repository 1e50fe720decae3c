// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The table that a view builds and a writer prints. Its rows form a tree: each level splits the
 * rows of the level above by some keys. Each row has one weight for each class, a class being the
 * samples that are added together: those of one event, and perhaps of one thread or CPU.
 */
#pragma once

#include "report/views/view.h"
#include "report/views/weights.h"

/* A line of a call graph's entry: the samples that passed between its row and another. */
struct link {
	const struct row *other;
	struct weight_list weights;
	bool is_self; /* not a call, but the row's own samples */
};

struct link_list {
	struct link *items; /* the heaviest first */
	size_t count;
};

struct row {
	struct row_key {
		uint32_t parent;	    /* an index among the sheet's rows */
		uint32_t values[KEY_KINDS]; /* those of its own level and the levels above */
	} key;
	uint32_t depth;		    /* 0 for the root, which holds the sums */
	line_id line;		    /* of a detail, where the view shows sources */
	struct weight_list weights; /* the samples that fell in it */
	struct weight_list totals;  /* the same, with callees in a view of stacks */
	struct {
		const struct row **items;
		size_t count;
	} children; /* those that are shown, in the view's order */
	struct link_list callers;
	struct link_list callees;
};

struct sample_class {
	uint32_t values[KEY_KINDS]; /* the event's, and those of the view's splits */
};

/* Starts as all zeroes. */
struct sheet {
	const struct dataset *data;
	struct names *names; /* the dataset's */
	struct view view;
	VECTOR(struct sample_class) classes;
	TABLE(struct row_key, struct row) rows;
	struct weight_matrix weights;
	struct weight_matrix totals;	   /* only in a view of stacks */
	VECTOR(const struct row *) order;  /* every row's children */
	VECTOR(struct link) links;	   /* every row's callers and callees */
	struct weight_matrix link_weights; /* by call edge */
};

void sheet_deinit(struct sheet *sheet);

static inline const struct row *sheet_root(const struct sheet *sheet)
{
	return &sheet->rows.items[0];
}

static inline struct cell row_cell(const struct sheet *sheet, const struct row *row, enum key key)
{
	return key_cell(sheet->data, key, row->key.values[key]);
}

static inline bool row_is_detail(const struct sheet *sheet, const struct row *row)
{
	return sheet->view.extras.details && row->depth == sheet->view.depth;
}

/* Whether a key is among those of the row's own level. */
static inline bool row_has_key(const struct sheet *sheet, const struct row *row, enum key key)
{
	return key_list_has(&sheet->view.levels[row->depth - 1], key);
}

/* Whether any row of the deepest level is shown at or below `row`. */
bool row_has_leaves(const struct sheet *sheet, const struct row *row);

/* Whether in some class `part` is at least the view's threshold of `whole`. */
bool sheet_reaches_threshold(const struct sheet *sheet, struct weight_list part,
			     struct weight_list whole);

/* Orders two lists by their sums for each event in turn, the heavier first. */
int sheet_compare_weights(const struct sheet *sheet, struct weight_list a, struct weight_list b);

/* Orders two rows of one level by their names. */
int sheet_compare_names(const struct sheet *sheet, const struct row *a, const struct row *b);
