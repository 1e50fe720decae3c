// SPDX-License-Identifier: GPL-3.0-or-later
/* Scaling and the layouts of `hotbin count`, on made-up readings. */
#include <string.h>
#include <unistd.h>

#include "collector/count/layout.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "tests/unit/events/machine.h"

static struct total total_of(struct counter_reading one, struct counter_reading other)
{
	struct total total = { 0 };
	total_add(&total, one);
	total_add(&total, other);
	return total;
}

static void assert_total(struct total total, uint64_t estimate, uint64_t share)
{
	assert_true(total_is_counted(&total));
	assert_int_equal(total_estimate(&total), estimate);
	assert_int_equal(total_share(&total), share);
	assert_int_equal(total_is_scaled(&total), share < 10000);
}

static const struct counter_reading none;

static void each_reading_is_scaled_by_its_own_share(void **state)
{
	(void)state;
	assert_total(total_of((struct counter_reading){ 100, 40, 10 },
			      (struct counter_reading){ 7, 40, 40 }),
		     407, 6250);
	assert_total(total_of((struct counter_reading){ 100, 30, 15 },
			      (struct counter_reading){ 0, 10, 0 }),
		     267, 3750);
	assert_total(total_of(none, none), 0, 10000);
}

static void large_counts_stay_exact_or_saturate(void **state)
{
	(void)state;
	struct counter_reading huge = { UINT64_MAX - 1, 2, 2 };
	assert_total(total_of(huge, none), UINT64_MAX - 1, 10000);
	huge.running = 1;
	assert_total(total_of(huge, none), UINT64_MAX, 5000);
}

static void an_interval_is_scaled_by_its_own_times(void **state)
{
	(void)state;
	struct counter_reading before = { 1000, 100, 100 };
	assert_total(
		total_of(reading_since((struct counter_reading){ 1010, 200, 110 }, before), none),
		100, 1000);
}

static void kinds_of_core_add_up_without_scaling(void **state)
{
	(void)state;
	struct counter_reading big = { 900, 100, 70 };
	assert_total(
		total_of(reading_join_cores(big, (struct counter_reading){ 50, 100, 30 }), none),
		950, 10000);
	assert_total(
		total_of(reading_join_cores(big, (struct counter_reading){ 60, 100, 10 }), none),
		1200, 8000);
}

/* What is shown for a counter that counted 600 events in 30% of the time. */
static struct total read_on_hybrid(const char *spec, struct count_target target)
{
	static const struct counter_reading reading = { 600, 100, 30 };
	AUTO_EVENTS struct event_list list = { 0 };
	CLEANUP(counters_deinit) struct counters counters = { .events = &list };
	AUTO_VECTOR count_row_vector rows = { 0 };
	int ends[2];

	make_hybrid();
	assert_ok(parse(&list, spec));
	assert_ok(cpus_online("sys", &counters.online));
	assert_int_equal(pipe(ends), 0);
	AUTO_CLOSE int write_end = ends[1];
	assert_true(file_write_all(write_end, &reading, sizeof(reading)));
	assert_ok(vector_push(&counters.open, (struct counter){ .fd = ends[0], .target = target }));
	assert_ok(counters_read(&counters, false, &rows));
	return rows.items->total;
}

static void time_on_a_core_type_without_the_event_is_not_multiplexing(void **state)
{
	(void)state;
	const struct count_target thread = { .tid = 1, .cpu = -1 };
	const struct count_target cpu = { .tid = -1, .cpu = 4 };

	struct total total = read_on_hybrid("cpu_atom/config=1/", thread);
	assert_int_equal(total_estimate(&total), 600);
	assert_int_equal(total_share(&total), 3000);
	assert_false(total_is_scaled(&total));
	assert_total(read_on_hybrid("cpu_atom/config=1/", cpu), 2000, 3000);
	assert_total(read_on_hybrid("cpu/config=1/", thread), 2000, 3000);
}

static void assert_layout(struct count_options options, const char *expected)
{
	struct event cycles = { .name = (char[]){ "cycles" } };
	struct count_row rows[] = {
		{ &cycles, 0, total_of((struct counter_reading){ 411522, 30, 10 }, none) },
		{ &cycles, 12, total_of((struct counter_reading){ 0, 30, 0 }, none) },
	};
	struct count_table table = { .elapsed = 1500 * MILLISECOND, .ended = 7250 * MILLISECOND };
	AUTO_BUFFER struct buffer text = { 0 };

	table.rows.items = rows;
	table.rows.count = ARRAY_COUNT(rows);
	options.scope = SCOPE_SYSTEM;
	options.per_cpu = true;
	layout_put(&text, &table, &options);
	assert_string_equal(buffer_text(&text), expected);
}

static void no_layout_shows_what_was_not_counted_as_zero(void **state)
{
	(void)state;
	assert_layout((struct count_options){ .format = FORMAT_TEXT },
		      "\nEvents were actively counted for 1.5 seconds.\n"
		      "Event counts (scaled) for the whole system:\n"
		      "\tEvent          CPU       Count                    % time counted\n"
		      "\tcycles         0         1,234,566                33.33\n"
		      "\tcycles         12        -                        Event not counted\n");
	assert_layout((struct count_options){ .format = FORMAT_BRIEF, .interval = SECOND / 2 },
		      "\ntimestamp,7.2\n0,cycles,1234566,33.33\n12,cycles,,Event not counted\n");
	assert_layout((struct count_options){ .format = FORMAT_JSON },
		      "{\"schema\":1,\"scope\":\"system\",\"command\":[],\"timestamp\":7.250,"
		      "\"elapsed_ns\":1500000000,\"counts\":[{\"event\":\"cycles\",\"cpu\":0,"
		      "\"count\":1234566,\"raw_count\":411522,\"enabled_ns\":30,\"running_ns\":10,"
		      "\"scaled\":true,\"kernel_hidden\":false,\"percent_counted\":33.33},"
		      "{\"event\":\"cycles\",\"cpu\":12,\"count\":null,\"raw_count\":null,"
		      "\"enabled_ns\":30,\"running_ns\":0,\"scaled\":false,\"kernel_hidden\":false,"
		      "\"percent_counted\":0.00}]}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_reading_is_scaled_by_its_own_share),
		cmocka_unit_test(large_counts_stay_exact_or_saturate),
		cmocka_unit_test(an_interval_is_scaled_by_its_own_times),
		cmocka_unit_test(kinds_of_core_add_up_without_scaling),
		scratch_test(time_on_a_core_type_without_the_event_is_not_multiplexing),
		cmocka_unit_test(no_layout_shows_what_was_not_counted_as_zero),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
