// SPDX-License-Identifier: GPL-3.0-or-later
/* The table of a comparison: each row has both sides' weights, and a verdict on the change. */
#pragma once

#include "report/compare/profile_diff.h"
#include "report/compare/significance.h"
#include "report/views/view.h"

/* What a row stands for. A key that the comparison lacks has the value 0. */
struct diff_key {
	match_id application;
	match_id image;
	match_id symbol;
	match_id function;
	uint32_t state; /* enum run_state */
};

/* Starts as all zeroes. */
struct comparison {
	const struct profile_diff *diff;
	struct key_list keys;
	SET(struct diff_key) row_keys;
	VECTOR(struct change) changes; /* by row key */
	VECTOR(uint32_t) shown;	       /* the rows that reach the threshold, in order */
	struct change total;
};

/* Builds a VIEW_DIFF, whose keys are among the state, application, image, symbol and function. */
MUST_CHECK struct error *comparison_build(struct comparison *comparison, struct profile_diff *diff,
					  const struct view *view);
void comparison_deinit(struct comparison *comparison);

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key);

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
