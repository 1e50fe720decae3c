// SPDX-License-Identifier: GPL-3.0-or-later
/* Verdicts on sides that lack samples, from made-up sessions. */
#include "report/compare/significance.h"
#include "report/data/dataset.h"
#include "tests/unit/support.h"

enum {
	PERIOD = 1000000,
};

/* A session whose one function has `samples`, and which has one stat. */
struct made_up_side {
	uint64_t samples;
	enum stat_kind stat;
	uint64_t amount;
	bool is_of_other_event;
};

#define WITH(samples, stat, amount)          \
	{                                    \
		samples, stat, amount, false \
	}
#define WHOLE(samples) WITH(samples, STAT_LOST, 0)

static void make_dataset(struct dataset *data, struct made_up_side side)
{
	static const char *const names[] = { "cpu-clock", "page-faults" };
	struct profile *profile = &data->derived.profile;

	assert_ok(profile_init(profile));
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		struct profile_event event = { .period = PERIOD };
		event_id id;
		assert_ok(string_pool_add(&profile->strings, names[i], &event.key.name));
		assert_ok(profile_define_event(profile, &event, &id));
	}
	assert_ok(
		profile_add_stat(profile, side.is_of_other_event ? 2 : 1, side.stat, side.amount));
	data->event_totals = calloc(profile->events.count, sizeof(*data->event_totals));
	assert_non_null(data->event_totals);
	data->event_totals[1] = (struct weight){ side.samples, side.samples * PERIOD };
	data->totals.samples = data->selected_samples = side.samples;
}

static void verdicts_allow_for_the_gaps(void **state)
{
	static const struct {
		struct made_up_side sides[SIDES];
		enum verdict row;
		enum verdict total;
	} cases[] = {
		/* Lost samples belong to the total, but to no known row. */
		{ { WHOLE(1500), WITH(1000, STAT_LOST, 2000) }, VERDICT_UNCERTAIN, VERDICT_GREW },
		{ { WHOLE(3000), WITH(1000, STAT_LOST, 2000) }, VERDICT_NOISE, VERDICT_NOISE },
		{ { WITH(1000, STAT_LOST, 2000), WHOLE(3000) }, VERDICT_NOISE, VERDICT_NOISE },
		{ { WHOLE(9000), WITH(1000, STAT_LOST, 2000) }, VERDICT_SHRANK, VERDICT_SHRANK },
		{ { WHOLE(1000), { 1000, STAT_LOST, 2000, true } }, VERDICT_NOISE, VERDICT_NOISE },

		{ { WHOLE(1500), WITH(1000, STAT_MISSED, 2000) },
		  VERDICT_UNCERTAIN,
		  VERDICT_UNCERTAIN },
		{ { WHOLE(1000), WITH(2000, STAT_MISSED, 50) }, VERDICT_GREW, VERDICT_GREW },

		/* A throttle hides at most 10 ms, which is 10 samples. */
		{ { WHOLE(2000), WITH(1000, STAT_THROTTLED, 2) }, VERDICT_SHRANK, VERDICT_SHRANK },
		{ { WHOLE(2000), WITH(1000, STAT_THROTTLED, 200) },
		  VERDICT_UNCERTAIN,
		  VERDICT_UNCERTAIN },

		{ { WHOLE(2000), WITH(1000, STAT_FILTERED, 3000) },
		  VERDICT_UNCERTAIN,
		  VERDICT_UNCERTAIN },
		{ { WITH(2000, STAT_FILTERED, 9), WITH(1000, STAT_FILTERED, 3000) },
		  VERDICT_SHRANK,
		  VERDICT_SHRANK },

		{ { WHOLE(2000), WITH(1000, STAT_CUT_SHORT, 1) },
		  VERDICT_UNCERTAIN,
		  VERDICT_UNCERTAIN },
		{ { WHOLE(1000), WITH(2000, STAT_CUT_SHORT, 1) }, VERDICT_GREW, VERDICT_GREW },
		{ { WITH(1000, STAT_CUT_SHORT, 1), WHOLE(2000) },
		  VERDICT_UNCERTAIN,
		  VERDICT_UNCERTAIN },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		struct dataset data[SIDES] = { 0 };
		struct gaps gaps[SIDES];
		struct change row = { 0 };
		for (enum side side = 0; side < SIDES; side++)
			make_dataset(&data[side], cases[i].sides[side]);
		for (enum side side = 0; side < SIDES; side++) {
			gaps[side] = gaps_find(&data[side], 1, &data[!side]);
			row.weights[side] = data[side].event_totals[1];
		}

		struct change total = row;
		struct significance_options options = { .gaps = gaps,
							.drift_percent = DEFAULT_DRIFT_PERCENT };
		assert_ok(test_significance((struct change_list){ &row, 1 }, &total, &options,
					    &(struct tolerance){ 0 }));
		if (row.verdict != cases[i].row || total.verdict != cases[i].total)
			fail_msg("case %zu: row %d, total %d", i, row.verdict, total.verdict);
		for (enum side side = 0; side < SIDES; side++)
			dataset_deinit(&data[side]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(verdicts_allow_for_the_gaps),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
