// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The table that a view builds and a writer prints. Its rows form a tree: each level splits the
 * rows of the level above by some keys. Each row has one weight for each class, a class being the
 * samples that are added together: those of one event, and perhaps of one thread or CPU.
 */
#pragma once

#include "report/views/tuples.h"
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
	uint32_t parent; /* an index among the table's rows */
	uint16_t depth;	 /* 0 for the root, which holds the sums */
	bool is_shown;
	uint32_t name_rank;	    /* orders siblings by the names of their keys */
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
	VECTOR(struct row) rows;
	struct tuples row_keys; /* by row: see row_value() */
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

static inline uint32_t row_index(const struct report_table *table, const struct row *row)
{
	return (uint32_t)(row - table->rows.items);
}

/* 0 for a key that is neither of the row's own level nor of one above. */
static inline uint32_t row_value(const struct report_table *table, const struct row *row,
				 enum key key)
{
	return tuples_value(&table->row_keys, row_index(table, row), key);
}

static inline struct cell row_cell(const struct report_table *table, const struct row *row,
				   enum key key)
{
	return key_cell(table->data, key, row_value(table, row, key));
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

/*
 * Sorted rows lie all over memory. A loop over a row's children calls this for each, to load the
 * later ones into the CPU's cache.
 */
void row_prefetch_after(const struct report_table *table, const struct row *const *child);

/* Whether any row of the deepest level is shown at or below `row`. */
bool row_has_leaves(const struct report_table *table, const struct row *row);

/* Whether in some class `part` is at least the view's threshold of `total`. */
bool report_table_reaches_threshold(const struct report_table *table, struct weight_list part,
				    struct weight_list total);

/* Orders two lists by their sums for each event in turn, the heavier first. */
int report_table_compare_weights(const struct report_table *table, struct weight_list a,
				 struct weight_list b);
