// SPDX-License-Identifier: GPL-3.0-or-later
/* Tells a change in cost from sampling noise and drift. docs/comparison.md gives the reasoning. */
#pragma once

#include "report/compare/side.h"
#include "report/data/weight.h"

#define FALSE_MARK_RATE 0.01 /* of whole comparisons, however many rows they have */
#define DRIFT_ALLOWANCE 0.10 /* how much dearer a run may be with no change to the program */

enum verdict {
	VERDICT_NOISE,
	VERDICT_GREW,
	VERDICT_SHRANK,
	VERDICT_UNMATCHED, /* nameless code of a build that the other side lacks: never tested */
};

struct change {
	struct weight weights[SIDES];
	enum verdict verdict;
};

/* The events that the samples stand for, or the samples where no period was recorded. */
static inline double weight_cost(struct weight weight)
{
	return (double)(weight.period ? weight.period : weight.samples);
}

/* Gives verdicts to `rows` and to their sum `total`, which has samples on both sides. */
MUST_CHECK struct error *noise_judge(struct change *rows, size_t count, struct change *total);
