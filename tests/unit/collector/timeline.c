// SPDX-License-Identifier: GPL-3.0-or-later
/* Counts by the second, and the CPUs' usage. */
#include "collector/pipeline/timeline.h"
#include "collector/record/cpu_usage.h"
#include "libbase/clock.h"
#include "tests/unit/support.h"

#define ORIGIN (100 * SECOND)

static struct timeline start(struct profile *profile, bool is_traced)
{
	struct timeline timeline = { profile, .is_traced = is_traced, .is_live = true };

	assert_ok(profile_init(profile));
	timeline_begin(&timeline, ORIGIN);
	timeline_begin(&timeline, ORIGIN + SECOND);
	return timeline;
}

/* `samples` of a millisecond each, the last of which is at `time`. */
static struct profile_sample count(struct timeline *timeline, uint64_t time, uint64_t samples)
{
	struct profile_sample sample = { time, samples * MILLISECOND, .repeats = samples - 1 };

	assert_ok(timeline_link(timeline, &sample));
	assert_ok(timeline_count(timeline, &sample));
	assert_ok(timeline_trace(timeline, &sample));
	return sample;
}

static struct weight weight_of(const struct profile *profile, clock_link_id link, uint32_t second)
{
	const struct sample_key key = { .link = link, .second = second };
	const struct profile_count *found = table_find(&profile->counts, &key);
	return found ? found->weight : (struct weight){ 0 };
}

static void seconds_begin_at_the_first_sample(void **state)
{
	CLEANUP(profile_deinit) struct profile profile;
	struct timeline timeline = start(&profile, false);

	(void)state;
	count(&timeline, ORIGIN - MILLISECOND, 1);
	count(&timeline, ORIGIN + SECOND - 1, 1);
	count(&timeline, ORIGIN + SECOND, 1);
	count(&timeline, ORIGIN + 3600 * SECOND, 1);
	assert_int_equal(weight_of(&profile, 1, 0).samples, 2);
	assert_int_equal(weight_of(&profile, 1, 1).samples, 1);
	assert_int_equal(weight_of(&profile, 1, 3600).samples, 1);
	assert_int_equal(profile.trace.count, 0);
	assert_int_equal(timeline_end_of_second(&timeline, ORIGIN + SECOND), ORIGIN + 2 * SECOND);
}

static void a_long_wait_is_divided_among_its_seconds(void **state)
{
	CLEANUP(profile_deinit) struct profile profile;
	struct timeline timeline = start(&profile, false);
	const struct profile_sample wait = count(&timeline, ORIGIN + 2299 * MILLISECOND, 1700);
	static const uint64_t expected[] = { 400, 1000, 300 };

	(void)state;
	for (uint32_t second = 0; second < ARRAY_COUNT(expected); second++) {
		assert_int_equal(weight_of(&profile, 1, second).samples, expected[second]);
		assert_int_equal(weight_of(&profile, 1, second).period,
				 expected[second] * MILLISECOND);
	}

	assert_ok(timeline_uncount(&timeline, &wait));
	assert_int_equal(profile.counts.count, ARRAY_COUNT(expected));
	FOR_EACH(left, &profile.counts)
		assert_int_equal(left->weight.samples | left->weight.period, 0);
}

static void a_traced_run_links_its_trace_and_not_its_counts(void **state)
{
	CLEANUP(profile_deinit) struct profile profile;
	struct timeline timeline = start(&profile, true);

	(void)state;
	count(&timeline, ORIGIN + 2299 * MILLISECOND, 1700);
	assert_int_equal(weight_of(&profile, 0, 0).samples, 1700);
	assert_int_equal(profile.trace.count, 1);
	assert_int_equal(profile.trace.items->site.link, 1);
}

static void setting_the_wall_clock_makes_a_new_link(void **state)
{
	CLEANUP(profile_deinit) struct profile profile;
	struct timeline timeline = start(&profile, false);
	uint64_t right = timeline.link.wall_time;

	(void)state;
	timeline.link.wall_time -= 3600 * SECOND;
	count(&timeline, ORIGIN, 1);
	timeline_poll(&timeline);
	count(&timeline, ORIGIN + SECOND, 1);
	assert_int_equal(weight_of(&profile, 2, 1).samples, 1);
	assert_int_equal(profile.links.items[2].origin, ORIGIN);
	assert_in_range(profile.links.items[2].wall_time, right - 60 * SECOND, right + 60 * SECOND);
}

static void usage_is_that_of_the_chosen_cpus(void **state)
{
	static const char text[] = "cpu  99 99 99 99 99 99 99 99 99 99\n"
				   "cpu0 1 2 4 100 200 8 16 400 1 2\n"
				   "cpu1 99 99 99 99 99 99 99 99 99 99\n"
				   "cpu10 32 0 0 800\n"
				   "intr 99 99\n";
	const cpu_vector cpus = { .items = (int[]){ 0, 10 }, .count = 2 };
	struct cpu_usage usage = cpu_usage_parse(text, &cpus);

	(void)state;
	assert_int_equal(usage.busy, 630);
	assert_int_equal(usage.other, 15000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(seconds_begin_at_the_first_sample),
		cmocka_unit_test(a_long_wait_is_divided_among_its_seconds),
		cmocka_unit_test(a_traced_run_links_its_trace_and_not_its_counts),
		cmocka_unit_test(setting_the_wall_clock_makes_a_new_link),
		cmocka_unit_test(usage_is_that_of_the_chosen_cpus),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
