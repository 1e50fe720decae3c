// SPDX-License-Identifier: GPL-3.0-or-later
/* Seeded simulations of a program whose nth function gets 2000/n samples. */
#include "report/compare/significance.h"

#include <math.h>

#include "tests/unit/support.h"

enum {
	FUNCTIONS = 100,
	TRIALS = 200,
	CHANGED = 4, /* a function with 400 samples */
	PERIOD = 1000,
};

static const struct gaps no_gaps[SIDES];

struct scenario {
	double drift;	   /* multiplies every cost after */
	double change;	   /* multiplies that of one function */
	uint64_t sparsity; /* multiplies the period after */
};

struct outcome {
	size_t false_marks; /* trials in which another function was marked */
	size_t verdicts[VERDICT_UNMATCHED];
};

static struct weight draw(unsigned short *seed, double mean, uint64_t period)
{
	struct weight weight = { 0 };
	double time = -log1p(-erand48(seed));
	while (time < mean) {
		weight_add(&weight, (struct weight){ .samples = 1, .period = period });
		time -= log1p(-erand48(seed));
	}
	return weight;
}

static struct outcome simulate(struct scenario scenario)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct outcome outcome = { 0 };

	for (size_t trial = 0; trial < TRIALS; trial++) {
		struct change rows[FUNCTIONS] = { 0 };
		struct change total = { 0 };
		for (size_t i = 0; i < FUNCTIONS; i++) {
			double mean = 2000.0 / (double)(i + 1);
			double later = mean * scenario.drift * (i == CHANGED ? scenario.change : 1);
			rows[i].weights[SIDE_BEFORE] = draw(seed, mean, PERIOD);
			rows[i].weights[SIDE_AFTER] = draw(seed, later / (double)scenario.sparsity,
							   PERIOD * scenario.sparsity);
			for (enum side side = 0; side < SIDES; side++)
				weight_add(&total.weights[side], rows[i].weights[side]);
		}
		struct significance_options options = { .gaps = no_gaps,
							.drift_percent = DEFAULT_DRIFT_PERCENT,
							.drift_rows = { rows, FUNCTIONS } };
		assert_null(test_significance(options.drift_rows, &total, &options,
					      &(struct tolerance){ 0 }));

		bool has_false_mark = false;
		for (size_t i = 0; i < FUNCTIONS; i++)
			has_false_mark |= i != CHANGED && rows[i].verdict != VERDICT_NOISE;
		outcome.false_marks += has_false_mark;
		outcome.verdicts[rows[CHANGED].verdict]++;
	}
	return outcome;
}

static void assert_finds(struct scenario scenario, enum verdict verdict)
{
	struct outcome outcome = simulate(scenario);
	assert_in_range(outcome.false_marks, 0, TRIALS / 100);
	assert_in_range(outcome.verdicts[verdict], TRIALS - TRIALS / 100, TRIALS);
}

static void noise_drift_and_rates_are_not_marked(void **state)
{
	(void)state;
	assert_finds((struct scenario){ 1, 1, 1 }, VERDICT_NOISE);
	assert_finds((struct scenario){ 1.4, 1, 1 }, VERDICT_NOISE);
	assert_finds((struct scenario){ 0.7, 1, 1 }, VERDICT_NOISE);
	assert_finds((struct scenario){ 1.1, 1, 10 }, VERDICT_NOISE);
}

static void real_changes_are_marked(void **state)
{
	(void)state;
	assert_finds((struct scenario){ 1, 1.8, 1 }, VERDICT_GREW);
	assert_finds((struct scenario){ 1.3, 2, 1 }, VERDICT_GREW);
	assert_finds((struct scenario){ 1, 0.4, 1 }, VERDICT_SHRANK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_drift_and_rates_are_not_marked),
		cmocka_unit_test(real_changes_are_marked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
