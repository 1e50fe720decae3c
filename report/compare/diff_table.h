// SPDX-License-Identifier: GPL-3.0-or-later
/* The rows of a comparison, with both sides' weights. comparison.h builds and tests them. */
#pragma once

#include "report/compare/profile_diff.h"
#include "report/compare/significance.h"
#include "report/views/calltree.h"
#include "report/views/view.h"

/* The image of "[truncated]". */
#define NO_FILE UINT32_MAX

/* A path of calls with fewer samples, on both sides together, is not tested. */
enum {
	MIN_TESTED_PATH_SAMPLES = 8
};

struct diff_row {
	/* What the row stands for. A key that the comparison lacks has the value 0. */
	struct diff_key {
		uint32_t parent; /* in a tree: the index of the row above plus one; else 0 */
		match_id application;
		match_id image;
		match_id symbol;
		match_id function;
		uint32_t state; /* enum run_state */
	} key;
	uint32_t depth;		   /* in a tree: 0 for the first level */
	bool is_selected;	   /* false if -i or -e leaves it out of an inclusive list */
	struct weight self[SIDES]; /* in a view of stacks: the samples that fell in it */
};

/* Starts as all zeroes. */
struct diff_table {
	VECTOR(struct diff_row) rows;  /* a row comes after its parent */
	VECTOR(struct change) changes; /* by row; in a view of stacks, with callees */
	struct change total;

	/* Only in a view of stacks. */
	VECTOR(struct change) symbols; /* by match id: the flat profile, which shows the drift */
	struct weight truncated[SIDES];
};

/*
 * Fills the table for a VIEW_DIFF, and marks the rows that are VERDICT_UNMATCHED. An inverted tree
 * lacks the paths that could be neither shown nor tested. A flat view does not use `trees`.
 */
MUST_CHECK struct error *diff_table_build(struct diff_table *table, struct profile_diff *diff,
					  const struct view *view,
					  const struct calltree *const trees[SIDES]);
void diff_table_deinit(struct diff_table *table);

/* Whether the row has at least `percent` of either side. */
bool diff_table_reaches(const struct diff_table *table, uint32_t row, double percent);
