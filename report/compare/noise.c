// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/noise.h"

#include <math.h>

enum {
	WITNESS_SAMPLES = 50, /* what a row needs on each side to say how the whole run drifted */
	FEWEST_WITNESSES = 5,
};

struct test {
	const struct change *total;
	double least_evidence;
	double lowest_ratio; /* of the cost after to the cost before, where nothing changed */
	double highest_ratio;
};

static int compare_ratios(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median ratio of the well-sampled rows, or 1 if they are too few to outvote a real change. */
static struct error *measure_drift(const struct change *rows, size_t count, double *drift)
{
	AUTO_VECTOR VECTOR(double) ratios = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct weight before = rows[i].weights[SIDE_BEFORE];
		struct weight after = rows[i].weights[SIDE_AFTER];
		if (before.samples >= WITNESS_SAMPLES && after.samples >= WITNESS_SAMPLES)
			TRY(vector_push(&ratios, weight_cost(after) / weight_cost(before)));
	}
	vector_sort(&ratios, compare_ratios);
	*drift = ratios.count < FEWEST_WITNESSES ? 1 : ratios.items[ratios.count / 2];
	return NULL;
}

static double cost_of_a_sample(const struct test *test, const struct change *row, enum side side)
{
	struct weight weight = (row->weights[side].samples ? row : test->total)->weights[side];
	return weight_cost(weight) / (double)weight.samples;
}

/*
 * Half the G statistic of a binomial split whose expected odds are `odds`, or 0 if `more` is no
 * more than expected. By Chernoff's bound, chance reaches x with a probability below exp(-x).
 */
static double evidence_of_excess(double more, double fewer, double odds)
{
	if (more <= fewer * odds)
		return 0;
	double expected_fewer = (more + fewer) / (1 + odds);
	return more * log(more / (expected_fewer * odds)) +
	       (fewer > 0 ? fewer * log(fewer / expected_fewer) : 0);
}

static enum verdict judge(const struct test *test, const struct change *row)
{
	double before = (double)row->weights[SIDE_BEFORE].samples;
	double after = (double)row->weights[SIDE_AFTER].samples;
	double odds =
		cost_of_a_sample(test, row, SIDE_BEFORE) / cost_of_a_sample(test, row, SIDE_AFTER);

	if (evidence_of_excess(after, before, odds * test->highest_ratio) > test->least_evidence)
		return VERDICT_GREW;
	if (evidence_of_excess(before, after, 1 / (odds * test->lowest_ratio)) >
	    test->least_evidence)
		return VERDICT_SHRANK;
	return VERDICT_NOISE;
}

struct error *noise_judge(struct change *rows, size_t count, struct change *total)
{
	/* Bonferroni's correction, for two directions in each row and in the total. */
	struct test test = {
		.total = total,
		.least_evidence = log(2 * ((double)count + 1) / FALSE_MARK_RATE),
		.lowest_ratio = 1 / (1 + DRIFT_ALLOWANCE),
		.highest_ratio = 1 + DRIFT_ALLOWANCE,
	};
	total->verdict = judge(&test, total);

	double drift;
	TRY(measure_drift(rows, count, &drift));
	test.lowest_ratio *= fmin(drift, 1);
	test.highest_ratio *= fmax(drift, 1);
	for (size_t i = 0; i < count; i++) {
		if (rows[i].verdict != VERDICT_UNMATCHED)
			rows[i].verdict = judge(&test, &rows[i]);
	}
	return NULL;
}
