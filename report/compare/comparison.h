// SPDX-License-Identifier: GPL-3.0-or-later
/* A comparison: each row has both sides' weights, and a verdict on the change. */
#pragma once

#include "report/compare/diff_table.h"

/* Starts as all zeroes. */
struct comparison {
	const struct profile_diff *diff;
	const struct view *view;
	struct diff_table table;
	struct tolerance tolerance; /* that the rows were tested with */
	VECTOR(uint32_t) shown;	    /* the rows that reach the threshold; a tree is depth first */
	bool has_hidden_rows;	    /* some miss the threshold */
};

/*
 * Builds a VIEW_DIFF, whose keys are among the state, application, image, symbol and function. The
 * view must outlast the comparison.
 */
MUST_CHECK struct error *comparison_build(struct comparison *comparison, struct profile_diff *diff,
					  const struct view *view);

/* The same for a view of stacks, if each side's trees have been built with view_stack_keys(). */
MUST_CHECK struct error *comparison_build_from_trees(struct comparison *comparison,
						     struct profile_diff *diff,
						     const struct view *view,
						     const struct calltree *const trees[SIDES]);
void comparison_deinit(struct comparison *comparison);

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key);

static inline const struct key_list *comparison_keys(const struct comparison *comparison)
{
	return &comparison->view->levels[0];
}

static inline const struct diff_row *comparison_row(const struct comparison *comparison,
						    uint32_t row)
{
	return &comparison->table.rows.items[row];
}

static inline const struct change *comparison_change(const struct comparison *comparison,
						     uint32_t row)
{
	return &comparison->table.changes.items[row];
}

/*
 * Figures derived from a change. All but `cost` are percentages. The relative changes are NAN if
 * the row had no samples before.
 */
struct diff_metrics {
	double shares[SIDES];
	double share_points;	 /* the difference of the shares; never NAN */
	double share_change_pct; /* the same relative to the share before: OProfile's "diff %" */
	double cost;		 /* the difference in events, scaled for lost and missed samples */
	double cost_change_pct;
};

struct diff_metrics comparison_metrics(const struct comparison *comparison,
				       const struct change *change);

const char *verdict_name(enum verdict verdict);

/*
 * Implements --fail-above. Reports on stderr each row that grew, or may have grown, by more than
 * `percent` of the earlier total. Fails if any row or the total did.
 */
MUST_CHECK struct error *comparison_check(const struct comparison *comparison, double percent);
