// SPDX-License-Identifier: GPL-3.0-or-later
/* The HTML page tests rows that only its reader chooses, so html/page/verdict.js mirrors this. */
#include "report/compare/significance.h"

#include <math.h>

enum {
	MIN_DRIFT_SAMPLES = 50, /* on each side, for a row to count towards the drift */
	MIN_DRIFT_ROWS = 5,
};

struct test {
	const struct change *total;
	const struct gaps *gaps;
	double min_statistic;
	struct tolerance tolerance;
	double truncation_growth; /* the cost of incomplete stacks after, less that before */
};

static int compare_ratios(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median ratio of the well-sampled rows, or 1 if they are too few to outvote a real change. */
static struct error *measure_drift(const struct gaps *gaps, struct change_list rows, double *drift)
{
	AUTO_VECTOR VECTOR(double) ratios = { 0 };
	FOR_EACH(row, &rows) {
		struct weight before = row->weights[SIDE_BEFORE];
		struct weight after = row->weights[SIDE_AFTER];
		if (before.samples >= MIN_DRIFT_SAMPLES && after.samples >= MIN_DRIFT_SAMPLES)
			TRY(vector_push(&ratios,
					gaps_estimate_cost(&gaps[SIDE_AFTER], after) /
						gaps_estimate_cost(&gaps[SIDE_BEFORE], before)));
	}
	vector_sort(&ratios, compare_ratios);
	*drift = ratios.count < MIN_DRIFT_ROWS ? 1 : ratios.items[ratios.count / 2];
	return NULL;
}

static double cost_of_a_sample(const struct test *test, const struct change *row, enum side side)
{
	struct weight weight = (row->weights[side].samples ? row : test->total)->weights[side];
	return weight.samples ? weight_cost(weight) / (double)weight.samples
			      : test->gaps[side].sample_cost;
}

/* One estimate of a row's samples and their mean cost, on one side. */
struct cost_estimate {
	double samples;
	double sample_cost;
};

struct cost_bounds {
	struct cost_estimate min;
	struct cost_estimate estimate;
	struct cost_estimate max;
};

/*
 * The cost that a row may lack on one side because the sides differ in their incomplete stacks.
 * That much may have moved between the real callers and "[truncated]".
 */
static double max_moved_cost(const struct test *test, const struct change *row, enum side side)
{
	double excess = side == SIDE_AFTER ? test->truncation_growth : -test->truncation_growth;

	if (row->truncation == TRUNCATION_NO_EFFECT)
		return 0;
	return fmax(row->truncation == TRUNCATION_LOWERS ? excess : -excess, 0);
}

/*
 * Bounds a row's cost. Samples are lost in bursts, so a row may own all of the lost samples or
 * none. Missed timer ticks are spread over the run, but may be hypervisor steal time, which is not
 * the program's cost.
 */
static struct cost_bounds bound_row(const struct test *test, const struct change *row,
				    enum side side)
{
	const struct gaps *gaps = &test->gaps[side];
	double samples = (double)row->weights[side].samples;
	double cost = cost_of_a_sample(test, row, side);
	double missed_scale = gaps->kept > 0 ? 1 + gaps->missed / (gaps->kept + gaps->lost) : 1;
	double moved = cost > 0 ? max_moved_cost(test, row, side) / cost : 0;

	return (struct cost_bounds){
		.min = { samples + (row == test->total ? gaps->in_total : 0), cost },
		.estimate = { samples, cost * gaps_scale(gaps) },
		.max = { samples + gaps->max_unplaced + moved, cost * missed_scale },
	};
}

/*
 * Half the G statistic of a binomial split whose expected odds are `odds`, or 0 if `more` is no
 * more than expected. By Chernoff's bound, chance reaches x with a probability below exp(-x).
 */
static double half_g_statistic(double more, double fewer, double odds)
{
	if (more <= fewer * odds)
		return 0;
	double expected_fewer = (more + fewer) / (1 + odds);
	return more * log(more / (expected_fewer * odds)) +
	       (fewer > 0 ? fewer * log(fewer / expected_fewer) : 0);
}

/* Whether `more` costs significantly more than `ratio` times what `less` does. */
static bool exceeds(const struct test *test, struct cost_estimate more, struct cost_estimate less,
		    double ratio)
{
	if (isinf(more.samples) || isinf(less.samples))
		return !isinf(less.samples);
	return half_g_statistic(more.samples, less.samples,
				ratio * less.sample_cost / more.sample_cost) > test->min_statistic;
}

static void test_row(const struct test *test, struct change *row)
{
	struct cost_bounds before = bound_row(test, row, SIDE_BEFORE);
	struct cost_bounds after = bound_row(test, row, SIDE_AFTER);
	double up = test->tolerance.highest;
	double down = 1 / test->tolerance.lowest;

	if (exceeds(test, after.max, before.min, up))
		row->max_growth = after.max.samples * after.max.sample_cost -
				  before.min.samples * before.min.sample_cost;

	/* The missing samples could be in any small row, so they make only the total uncertain. */
	bool may_have_grown = row == test->total && row->max_growth > 0;
	if (exceeds(test, after.min, before.max, up))
		row->verdict = VERDICT_GREW;
	else if (exceeds(test, before.min, after.max, down))
		row->verdict = VERDICT_SHRANK;
	else if (may_have_grown || exceeds(test, after.estimate, before.estimate, up) ||
		 exceeds(test, before.estimate, after.estimate, down))
		row->verdict = VERDICT_UNCERTAIN;
	else
		row->verdict = VERDICT_NOISE;
}

/* Bonferroni's correction, for two directions in each row and in the total. */
static double significance_threshold(size_t rows)
{
	return log(2 * ((double)rows + 1) / FALSE_MARK_RATE);
}

struct error *test_significance(struct change_list rows, struct change *total,
				const struct significance_options *options,
				struct tolerance *tolerance)
{
	const struct gaps *gaps = options->gaps;
	size_t tested = 0;
	FOR_EACH(row, &rows)
		tested += change_samples(row) >= options->min_samples;

	double max_ratio = 1 + options->drift_percent / 100;
	struct test test = {
		.total = total,
		.gaps = gaps,
		.min_statistic = significance_threshold(tested),
		.tolerance = { 1 / max_ratio, max_ratio },
		.truncation_growth =
			gaps_estimate_cost(&gaps[SIDE_AFTER], options->truncated[SIDE_AFTER]) -
			gaps_estimate_cost(&gaps[SIDE_BEFORE], options->truncated[SIDE_BEFORE]),
	};
	test_row(&test, total);

	/*
	 * Idle threads wait for as long as the run takes. Their rows all grow with a regression,
	 * and would pass it off as drift.
	 */
	double drift = 1;
	if (!gaps[SIDE_AFTER].is_wall)
		TRY(measure_drift(gaps, options->drift_rows, &drift));
	test.tolerance.lowest *= fmin(drift, 1);
	test.tolerance.highest *= fmax(drift, 1);
	*tolerance = test.tolerance;
	FOR_EACH(row, &rows) {
		if (row->verdict != VERDICT_UNMATCHED &&
		    change_samples(row) >= options->min_samples)
			test_row(&test, row);
	}
	return NULL;
}
