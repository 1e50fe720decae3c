// SPDX-License-Identifier: GPL-3.0-or-later
/* The pipeline on made-up records, where the right answer is exact. */
#include <unistd.h>

#include "collector/pipeline/internal.h"
#include "libbase/clock.h"
#include "tests/unit/collector/rig.h"

#define BASE UINT64_C(0x10000000)

static void regions_of_different_sizes_at_one_address(void **state)
{
	(void)state;
	static const uint64_t orders[][3] = { { 1, 4, 16 }, { 16, 4, 1 } };

	for (size_t order = 0; order < ARRAY_COUNT(orders); order++) {
		AUTO_RIG struct rig rig;
		rig_init(&rig, (struct pipeline_options){ 0 });
		for (uint32_t i = 0; i < 3; i++) {
			uint64_t size = orders[order][i] * MIB;
			rig_add(&rig, made_map(1 + i, 1 + i, "//anon", BASE, size));
			rig_add(&rig, made_sample(10, 1 + i, BASE + size - 1));
			rig_add(&rig, made_sample(10, 1 + i, BASE + size));
		}
		rig_finish(&rig);
		assert_int_equal(rig_weight_in(&rig, "[anon]").samples, 3);
		assert_int_equal(rig_weight_in(&rig, "[unknown]").samples, 3);
	}
}

static void time_decides_and_not_arrival(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_sample(2, 1, BASE));
	rig_add(&rig, made_sample(4, 1, BASE));
	rig_add(&rig, made_sample(5, 1, BASE));
	rig_add(&rig, made_map(1, 1, "[a]", BASE, MIB));
	assert_ok(pipeline_advance(rig.pipeline, 2));
	rig_add(&rig, made_map(3, 1, "[b]", BASE, MIB));
	rig_finish(&rig);

	assert_int_equal(rig_weight_in(&rig, "[a]").samples, 1);
	assert_int_equal(rig_weight_in(&rig, "[b]").samples, 2);
	assert_int_equal(rig.result.stats[STAT_LATE], 0);
}

static void late_and_lost_records_are_counted(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_sample(9, 1, BASE));
	assert_ok(pipeline_advance(rig.pipeline, 9));
	rig_add(&rig, made_sample(8, 1, BASE));
	rig_add(&rig, (struct record){ .type = RECORD_LOST_SAMPLES, .time = 10, .loss = { 5, 1 } });
	rig_add(&rig,
		(struct record){ .type = RECORD_MISSED_SAMPLES, .time = 10, .loss = { 7, 0 } });
	rig_add(&rig, (struct record){ .type = RECORD_GAP_END, .time = 10, .loss.count = 3 });
	rig_add(&rig, (struct record){ .type = RECORD_THROTTLE, .time = 10 });
	rig_finish(&rig);

	assert_int_equal(pipeline_get_totals(rig.pipeline)->counts.samples, 2);
	assert_int_equal(rig.result.stats[STAT_LATE], 1);
	assert_int_equal(rig.result.stats[STAT_LOST], 5);
	assert_int_equal(profile_event_stat(&rig.result, 2, STAT_LOST), 5);
	assert_int_equal(profile_event_stat(&rig.result, 1, STAT_MISSED), 7);
	assert_int_equal(rig.result.stats[STAT_LOST_RECORDS], 3);
	assert_int_equal(rig.result.stats[STAT_THROTTLED], 1);
}

static void a_reused_pid_inherits_nothing(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_map(1, 5, "[old]", BASE, MIB));
	rig_add(&rig, made_sample(2, 5, BASE));
	rig_add(&rig, (struct record){ .type = RECORD_EXIT, .time = 3, .ids = { 5, 5 } });
	rig_add(&rig,
		(struct record){
			.type = RECORD_FORK, .time = 4, .ids = { 5, 5 }, .parent = { 1, 1 } });
	rig_add(&rig, made_sample(5, 5, BASE));
	rig_finish(&rig);

	assert_int_equal(rig_weight_in(&rig, "[old]").samples, 1);
	assert_int_equal(rig_weight_in(&rig, "[unknown]").samples, 1);
}

static void a_sample_inside_exec_belongs_to_the_new_program(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_exec(1, 5, "program"));
	rig_add(&rig, made_sample(2, 5, BASE));
	rig_add(&rig, made_map(3, 5, "[program]", BASE, MIB));
	rig_add(&rig, made_map(4, 5, "[loader]", 2 * BASE, MIB));
	rig_add(&rig, made_sample(5, 5, BASE));
	rig_finish(&rig);

	assert_int_equal(rig.result.tasks.count, 2);
	assert_string_equal(profile_text(&rig.result, rig.result.tasks.items[1].application),
			    "[program]");
}

static void full_tables_start_afresh_and_drop_nothing(void **state)
{
	(void)state;
	enum {
		SAMPLES = 20000,
		TABLE_BYTES = 64 * KIB
	};
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .table_bytes = TABLE_BYTES });

	rig_add(&rig, made_map(1, 1, "[a]", BASE, MIB));
	for (uint64_t i = 1; i <= SAMPLES; i++) {
		struct record record = made_sample(i, 1, BASE + i % (SAMPLES / 2));
		record.sample.event = i % 2;
		record.sample.period = i;
		rig_add(&rig, record);
		assert_ok(pipeline_advance(rig.pipeline, i));
		assert_true(profile_bytes(&rig.pipeline->session.profile) <= TABLE_BYTES);
	}
	rig_finish(&rig);

	assert_int_equal(rig_weight_in(&rig, "[a]").samples, SAMPLES);
	assert_int_equal(rig_weight_in(&rig, "[a]").period, SAMPLES * (SAMPLES + 1) / 2);
	assert_int_equal(rig.result.counts.count, SAMPLES / 2);
	assert_int_equal(rig.result.events.count, 3);
	assert_int_equal(rig.result.runs.count, 2);
}

static void each_sample_is_in_exactly_one_file_of_a_series(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_map(1, 1, "[a]", BASE, MIB));
	for (uint64_t time = 2; time <= 11; time++)
		rig_add(&rig, made_sample(time, 1, BASE));
	rig_add(&rig, (struct record){ .type = RECORD_LOST_SAMPLES, .time = 2, .loss.count = 5 });
	assert_ok(pipeline_advance(rig.pipeline, 4));

	rig_rotate(&rig);
	assert_int_equal(rig_weight_in(&rig, "[a]").samples, 3);
	assert_int_equal(rig.result.stats[STAT_LOST], 5);
	rig_rotate(&rig);
	assert_int_equal(rig.result.counts.count, 0);
	rig_finish(&rig);
	assert_int_equal(rig_weight_in(&rig, "[a]").samples, 7);
	assert_int_equal(rig.result.stats[STAT_LOST], 0);
	assert_int_equal(pipeline_get_totals(rig.pipeline)->counts.samples, 10);
}

static void add_gap(struct rig *rig, uint64_t begin, uint64_t end)
{
	rig_add(rig, (struct record){ .type = RECORD_GAP_BEGIN, .time = begin, .loss.count = 1 });
	rig_add(rig, (struct record){ .type = RECORD_GAP_END, .time = end });
}

static uint64_t samples_of_task(const struct profile *profile, const char *comm)
{
	uint64_t samples = 0;
	FOR_EACH(count, &profile->counts) {
		if (strcmp(profile_text(profile, profile->tasks.items[count->site.task].comm),
			   comm) == 0)
			samples += count->weight.samples;
	}
	return samples;
}

static void proc_names_only_the_samples_that_come_after_it_was_read(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .is_live = true });

	uint32_t pid = (uint32_t)getpid();
	uintptr_t here = (uintptr_t)proc_names_only_the_samples_that_come_after_it_was_read;
	rig_add(&rig, made_exec(1, pid, "other"));
	rig_add(&rig, made_map(2, pid, "[stale]", here, 1));
	add_gap(&rig, 3, 5);
	rig_add(&rig, made_sample(4, pid, here));
	rig_add(&rig, made_sample(6, pid, here));
	assert_ok(pipeline_advance(rig.pipeline, 6));
	rig_add(&rig, made_sample(clock_now(CLOCK_MONOTONIC), pid, here));
	rig_finish(&rig);

	assert_int_equal(rig_weight_in(&rig, "[unknown]").samples, 2);
	assert_int_equal(samples_of_task(&rig.result, "[unknown]"), 2);
	assert_int_equal(pipeline_get_totals(rig.pipeline)->counts.samples, 3);
	assert_int_equal(rig.result.symbols.count, 2);
	assert_string_equal(profile_text(&rig.result, rig.result.symbols.items[1].name), __func__);
}

static void a_mapping_counts_only_if_its_record_follows_every_gap(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	rig_add(&rig, made_map(1, 1, "[before]", BASE, MIB));
	rig_add(&rig, made_sample(2, 1, BASE));
	add_gap(&rig, 3, 6);
	add_gap(&rig, 4, 10);
	rig_add(&rig, made_sample(5, 1, BASE));
	rig_add(&rig, made_exec(7, 2, "new"));
	rig_add(&rig, made_map(8, 2, "[within]", BASE, MIB));
	rig_add(&rig, made_sample(9, 2, BASE));
	rig_add(&rig, made_sample(11, 2, BASE));
	rig_add(&rig, made_map(12, 2, "[after]", BASE, MIB));
	rig_add(&rig, made_sample(13, 2, BASE));
	rig_finish(&rig);

	assert_int_equal(rig_weight_in(&rig, "[before]").samples, 1);
	assert_int_equal(rig_weight_in(&rig, "[unknown]").samples, 3);
	assert_int_equal(rig_weight_in(&rig, "[after]").samples, 1);
}

static void a_record_from_the_future_holds_up_nothing(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	struct record records[] = { { .type = RECORD_THROTTLE, .time = UINT64_MAX / 2 },
				    made_sample(5, 1, BASE) };
	for (size_t i = 0; i < ARRAY_COUNT(records); i++) {
		pipeline_correct_time(rig.pipeline, &records[i]);
		rig_add(&rig, records[i]);
	}
	assert_ok(pipeline_advance(rig.pipeline, 5));
	assert_null(pipeline_oldest(rig.pipeline));
	assert_int_equal(rig.pipeline->time, 5);
}

static void only_waiting_is_idle(void **state)
{
	(void)state;
	static const uint64_t text = UINT64_C(0xffffffff81000000);
	write_text("proc/kallsyms", "ffffffff81000000 T _text\n"
				    "ffffffff81000100 t pv_native_safe_halt\n"
				    "ffffffff81000200 T net_rx_action\n"
				    "ffffffff81000300 t select_idle_sibling\n"
				    "ffffffff81000400 T cpuidle_enter_state\n"
				    "ffffffff81000500 T _etext\n");
	struct kernel *kernel;
	assert_ok(
		kernel_create((struct kernel_paths){ "proc", "sys", "cache", "modules" }, &kernel));
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ .is_live = true, .kernel = kernel });

	for (uint64_t function = 1; function <= 4; function++) {
		struct record sample = made_sample(function, 0, text + function * 0x100);
		sample.sample.mode = MODE_KERNEL;
		for (uint64_t left = UINT64_C(1) << function; left; left--)
			rig_add(&rig, sample);
	}
	rig_finish(&rig);
	kernel_destroy(kernel);

	assert_int_equal(rig.result.stats[STAT_IDLE], 2 + 16);
	assert_int_equal(rig_weight_in(&rig, "[kernel]").samples, 4 + 8);
}

struct seen {
	uint64_t time;
	uint64_t position;
	size_t count;
};

static struct error *check_order(void *context, struct record *record)
{
	struct seen *seen = context;
	assert_true(record->time > seen->time ||
		    (record->time == seen->time && record->position > seen->position));
	*seen = (struct seen){ record->time, record->position, seen->count + 1 };
	return NULL;
}

static void the_order_is_by_time_and_then_by_arrival(void **state)
{
	(void)state;
	CLEANUP(ordered_events_deinit) struct ordered_events order = { 0 };
	struct seen seen = { 0 };
	uint64_t seed = 1;
	uint64_t arrived = 0;

	for (uint64_t flush_time = 0; flush_time < 2000; flush_time += 10) {
		for (uint32_t left = random_below(&seed, 50); left; left--) {
			uint64_t time = flush_time + 1 + random_below(&seed, 30);
			assert_ok(vector_push(
				&order.waiting,
				(struct record){ .time = time, .position = ++arrived }));
		}
		assert_ok(ordered_events_flush(&order, flush_time + 10, check_order, &seen));
		assert_true(seen.time <= flush_time + 10);
	}
	assert_ok(ordered_events_flush(&order, UINT64_MAX, check_order, &seen));
	assert_int_equal(seen.count, arrived);
}

static void a_repeated_warning_does_not_count_against_the_limit(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	rig_init(&rig, (struct pipeline_options){ 0 });

	for (int i = 0; i < 2 * 32; i++)
		assert_ok(pipeline_add_note(rig.pipeline, (char[]){ (char)('A' + i % 32), '\0' }));
	rig_finish(&rig);
	assert_int_equal(rig.result.notes.count - 1, 32); /* Entry 0 stands for none. */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(regions_of_different_sizes_at_one_address),
		cmocka_unit_test(time_decides_and_not_arrival),
		cmocka_unit_test(late_and_lost_records_are_counted),
		cmocka_unit_test(a_reused_pid_inherits_nothing),
		cmocka_unit_test(a_sample_inside_exec_belongs_to_the_new_program),
		cmocka_unit_test(full_tables_start_afresh_and_drop_nothing),
		cmocka_unit_test(each_sample_is_in_exactly_one_file_of_a_series),
		cmocka_unit_test(proc_names_only_the_samples_that_come_after_it_was_read),
		cmocka_unit_test(a_mapping_counts_only_if_its_record_follows_every_gap),
		cmocka_unit_test(a_record_from_the_future_holds_up_nothing),
		scratch_test(only_waiting_is_idle),
		cmocka_unit_test(the_order_is_by_time_and_then_by_arrival),
		cmocka_unit_test(a_repeated_warning_does_not_count_against_the_limit),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
