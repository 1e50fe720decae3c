// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Distinguishes a real change in cost from sampling noise and drift. docs/comparison.md gives the
 * reasoning.
 */
#pragma once

#include "report/compare/gaps.h"
#include "report/compare/side.h"
#include "report/data/weight.h"

#define FALSE_MARK_RATE 0.01 /* of whole comparisons, however many rows they have */
#define DRIFT_ALLOWANCE 0.10 /* how much more a run may cost with no change to the program */

enum verdict {
	VERDICT_NOISE,
	VERDICT_GREW,
	VERDICT_SHRANK,
	VERDICT_UNMATCHED, /* unsymbolized code in differing builds; not tested */
	VERDICT_UNCERTAIN, /* depends on which rows the missing samples belong to */
};

struct change {
	struct weight weights[SIDES];
	enum verdict verdict;
	double max_growth; /* upper bound in events, if growth may be significant; else 0 */
};

/* What half the G statistic must exceed, in a comparison of that many rows. */
double significance_threshold(size_t rows);

/* Gives verdicts to `rows` and to their sum `total`. */
MUST_CHECK struct error *test_significance(struct change *rows, size_t count, struct change *total,
					   const struct gaps gaps[SIDES]);
