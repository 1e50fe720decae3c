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
struct call_edge {
	const struct row *other;
	struct weight_list weights;
	bool is_self; /* not a call, but the row's own samples */
};

struct call_edge_list {
	struct call_edge *items; /* the heaviest first */
	size_t count;
};

struct row {
	struct row_key {
		uint32_t parent;	    /* an index among the table's rows */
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
	struct call_edge_list callers;
	struct call_edge_list callees;
};

struct sample_class {
	uint32_t values[KEY_KINDS]; /* the event's, and those of the view's column keys */
};

/* Starts as all zeroes. */
struct report_table {
	const struct dataset *data;
	struct names *names; /* the dataset's */
	struct view view;
	VECTOR(struct sample_class) classes;
	TABLE(struct row_key, struct row) rows;
	struct weight_matrix weights;
	struct weight_matrix totals;	     /* only in a view of stacks */
	VECTOR(const struct row *) order;    /* every row's children */
	VECTOR(struct call_edge) call_edges; /* every row's callers and callees */
	struct weight_matrix edge_weights;   /* by call edge */
};

void report_table_deinit(struct report_table *table);

static inline const struct row *report_table_root(const struct report_table *table)
{
	return &table->rows.items[0];
}

static inline struct cell row_cell(const struct report_table *table, const struct row *row,
				   enum key key)
{
	return key_cell(table->data, key, row->key.values[key]);
}

static inline bool row_is_detail(const struct report_table *table, const struct row *row)
{
	return table->view.extras.details && row->depth == table->view.depth;
}

/* Whether a key is among those of the row's own level. */
static inline bool row_has_key(const struct report_table *table, const struct row *row,
			       enum key key)
{
	return key_list_has(&table->view.levels[row->depth - 1], key);
}

/* Whether the row's own level names a function. It is then the value of KEY_SYMBOL. */
static inline bool row_has_function(const struct report_table *table, const struct row *row)
{
	return key_list_has_function(&table->view.levels[row->depth - 1]);
}

/* Whether any row of the deepest level is shown at or below `row`. */
bool row_has_leaves(const struct report_table *table, const struct row *row);

/* Whether in some class `part` is at least the view's threshold of `whole`. */
bool report_table_reaches_threshold(const struct report_table *table, struct weight_list part,
				    struct weight_list whole);

/* Orders two lists by their sums for each event in turn, the heavier first. */
int report_table_compare_weights(const struct report_table *table, struct weight_list a,
				 struct weight_list b);

/* Orders two rows of one level by their names. */
int report_table_compare_names(const struct report_table *table, const struct row *a,
			       const struct row *b);
