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
#define DEFAULT_DRIFT_PERCENT 10.0

enum verdict {
	VERDICT_NOISE,
	VERDICT_GREW,
	VERDICT_SHRANK,
	VERDICT_UNMATCHED, /* unsymbolized code in differing builds; not tested */
	VERDICT_UNCERTAIN, /* depends on which rows the missing samples belong to */
};

/* How a row's cost depends on whether stacks are whole. */
enum truncation_effect {
	TRUNCATION_NO_EFFECT, /* it counts the samples that fell in it */
	TRUNCATION_LOWERS,    /* it is a caller, which an incomplete stack may lack */
	TRUNCATION_RAISES,    /* it is "[truncated]", or lies below that */
};

struct change {
	struct weight weights[SIDES];
	enum truncation_effect truncation;
	enum verdict verdict;
	double max_growth; /* upper bound in events, if growth may be significant; else 0 */
};

static inline uint64_t change_samples(const struct change *change)
{
	return change->weights[SIDE_BEFORE].samples + change->weights[SIDE_AFTER].samples;
}

/* The weight after, or else before for a row that is gone. */
static inline struct weight change_latest_weight(const struct change *change)
{
	return change->weights[change->weights[SIDE_AFTER].samples ? SIDE_AFTER : SIDE_BEFORE];
}

struct change_list {
	struct change *items;
	size_t count;
};

struct significance_options {
	const struct gaps *gaps; /* by side */
	double drift_percent;	 /* how much more a run may cost with no change to the program */
	uint64_t min_samples;	 /* of both sides together, for a row to be tested */
	struct weight truncated[SIDES]; /* the samples with incomplete stacks */

	/* The drift is measured on these rows, which must share no samples. */
	struct change_list drift_rows;
};

/* The ratios of a row's cost after to its cost before that count as no change. */
struct tolerance {
	double lowest;
	double highest;
};

/* Gives verdicts to `rows`, which may overlap, and to the `total` of all samples. */
MUST_CHECK struct error *test_significance(struct change_list rows, struct change *total,
					   const struct significance_options *options,
					   struct tolerance *tolerance);
