// SPDX-License-Identifier: GPL-3.0-or-later
/* Wall-clock time on made-up records. Times are whole milliseconds, so every count is exact. */
#include "collector/pipeline/wall_ledger.h"
#include "libbase/clock.h"
#include "tests/unit/collector/rig.h"

#define FIRST UINT64_C(0x10000000)
#define SECOND_PLACE UINT64_C(0x20000000)

enum {
	PID = 7
};

static struct record at(uint64_t milliseconds, enum record_type type)
{
	return (struct record){ .type = type,
				.time = milliseconds * MILLISECOND,
				.ids = { PID, PID } };
}

static void add_state(struct rig *rig, uint64_t milliseconds, enum record_type type,
		      enum run_state state)
{
	struct record record = at(milliseconds, type);
	record.state = state;
	rig_add(rig, record);
}

static void add_switch(struct rig *rig, uint64_t milliseconds, enum run_state state)
{
	add_state(rig, milliseconds, RECORD_SWITCH, state);
}

static void add_checkpoint(struct rig *rig, uint64_t milliseconds, enum checkpoint_kind kind)
{
	struct record record = at(milliseconds, RECORD_CHECKPOINT);
	record.checkpoint = kind;
	rig_add(rig, record);
}

static void add_tick(struct rig *rig, uint64_t milliseconds)
{
	rig_add(rig, made_sample(milliseconds * MILLISECOND, PID, FIRST));
}

static void add_snapshot(struct rig *rig, uint64_t began, uint64_t ended, uint64_t address)
{
	struct record record = at(ended, RECORD_SNAPSHOT);

	record.snapshot = malloc(sizeof(*record.snapshot));
	assert_non_null(record.snapshot);
	*record.snapshot =
		(struct snapshot){ .began = began * MILLISECOND, .program_counter = address };
	rig_add(rig, record);
}

/* Counting begins at 10 ms. */
static void start(struct rig *rig, struct pipeline_options options, uint32_t event_flags,
		  uint32_t run_flags)
{
	rig_init_wall(rig, options, event_flags, run_flags);
	rig_add(rig, made_map(1, PID, "[first]", FIRST, MIB));
	rig_add(rig, made_map(1, PID, "[second]", SECOND_PLACE, MIB));
	add_checkpoint(rig, 10, CHECKPOINT_RESUME);
}

static void start_in(struct rig *rig, enum run_state state)
{
	start(rig, (struct pipeline_options){ 0 }, EVENT_KERNEL, 0);
	add_state(rig, 10, RECORD_THREAD_SEEN, state);
}

static void finish(struct rig *rig, uint64_t milliseconds)
{
	add_checkpoint(rig, milliseconds, CHECKPOINT_PAUSE);
	rig_finish(rig);
}

static void assert_states(const struct rig *rig, uint64_t running, uint64_t preempted,
			  uint64_t blocked)
{
	struct profile_totals totals = { 0 };

	profile_sum(&rig->result, &totals);
	assert_int_equal(totals.by_state[STATE_RUNNING], running);
	assert_int_equal(totals.by_state[STATE_PREEMPTED], preempted);
	assert_int_equal(totals.by_state[STATE_BLOCKED], blocked);
	assert_int_equal(totals.samples, running + preempted + blocked);
}

static void assert_places(const struct rig *rig, uint64_t first, uint64_t second, uint64_t no_stack)
{
	assert_int_equal(rig_weight_in(rig, "[first]").samples, first);
	assert_int_equal(rig_weight_in(rig, "[first]").period, first * MILLISECOND);
	assert_int_equal(rig_weight_in(rig, "[second]").samples, second);
	assert_int_equal(rig_weight_in(rig, NO_STACK_NAME).samples, no_stack);
}

static void a_snapshot_counts_only_for_the_wait_that_held_all_of_it(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_BLOCKED);

	add_snapshot(&rig, 20, 21, FIRST);
	add_switch(&rig, 110, STATE_RUNNING);
	add_switch(&rig, 110, STATE_BLOCKED);
	add_switch(&rig, 130, STATE_RUNNING);
	add_switch(&rig, 131, STATE_BLOCKED);
	add_snapshot(&rig, 129, 132, SECOND_PLACE); /* the thread ran meanwhile */
	finish(&rig, 141);

	assert_states(&rig, 1, 0, 130);
	assert_places(&rig, 100, 0, 31);
}

static void a_tick_takes_the_time_since_the_last_unless_that_may_be_the_kernels(void **state)
{
	(void)state;
	for (uint32_t flags = 0; flags <= EVENT_KERNEL; flags += EVENT_KERNEL) {
		AUTO_RIG struct rig rig;
		start(&rig, (struct pipeline_options){ 0 }, flags, 0);
		add_state(&rig, 10, RECORD_THREAD_SEEN, STATE_RUNNING);
		add_tick(&rig, 11);
		add_tick(&rig, 11); /* from a second event on the same thread */
		add_tick(&rig, 15);
		finish(&rig, 17);

		assert_states(&rig, 7, 0, 0);
		assert_places(&rig, flags ? 5 : 2, 0, flags ? 2 : 5);
	}
}

static void snapshots_past_the_limit_lose_their_dumps(void **state)
{
	static const uint8_t stack[MIB];
	const struct snapshot_parts parts = { .stack = cursor_over(stack, sizeof(stack)) };
	struct wall_ledger ledger = { 0 };
	struct thread_account accounts[70] = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(accounts); i++) {
		struct snapshot *snapshot = snapshot_create(&(struct snapshot){ 0 }, parts);
		assert_non_null(snapshot);
		wall_ledger_keep_snapshot(&ledger, &accounts[i], snapshot);
		assert_int_equal(accounts[i].snapshot->stack_was_dropped, i >= 64);
	}
	assert_in_range(ledger.snapshot_bytes, 64 * MIB, 65 * MIB);
	for (size_t i = 0; i < ARRAY_COUNT(accounts); i++)
		wall_ledger_keep_snapshot(&ledger, &accounts[i], NULL);
	assert_int_equal(ledger.snapshot_bytes, 0);
}

static void the_first_switch_corrects_a_scan(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_RUNNING);

	add_switch(&rig, 40, STATE_RUNNING);
	finish(&rig, 45);
	assert_states(&rig, 5, 30, 0);
}

static void a_thread_lives_from_its_fork_to_its_exit(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_BLOCKED);

	struct record records[] = { at(20, RECORD_FORK), at(23, RECORD_SWITCH), at(30, RECORD_EXIT),
				    at(31, RECORD_SWITCH) };
	records[0].parent = records[0].ids;
	records[1].state = STATE_RUNNING;
	records[3].state = STATE_BLOCKED;
	for (size_t i = 0; i < ARRAY_COUNT(records); i++) {
		records[i].ids.tid = PID + 1;
		rig_add(&rig, records[i]);
	}

	struct record stranger = at(40, RECORD_FORK);
	stranger.ids = (struct task_ids){ 100, 100 };
	stranger.parent = (struct task_ids){ 99, 99 };
	rig_add(&rig, stranger);
	finish(&rig, 110);
	assert_states(&rig, 7, 3, 100);
}

static void a_scan_ends_the_threads_that_it_does_not_find(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_BLOCKED);

	add_checkpoint(&rig, 50, CHECKPOINT_SCAN_BEGIN);
	add_checkpoint(&rig, 60, CHECKPOINT_SCAN_END);
	add_state(&rig, 493, RECORD_THREAD_SEEN, STATE_BLOCKED); /* it is back in the cgroup */
	finish(&rig, 500);
	assert_states(&rig, 0, 0, 50 + 7);
}

static void the_last_switches_of_an_unknown_thread_start_nothing(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start(&rig, (struct pipeline_options){ 0 }, EVENT_KERNEL, 0);

	rig_add(&rig, at(20, RECORD_EXIT));
	add_switch(&rig, 21, STATE_BLOCKED);
	finish(&rig, 500);
	assert_states(&rig, 0, 0, 0);
}

static void a_snapshot_does_not_outlast_lost_switches(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_BLOCKED);

	add_snapshot(&rig, 20, 21, FIRST);
	add_checkpoint(&rig, 50, CHECKPOINT_SWITCHES_LOST);
	finish(&rig, 75);
	assert_places(&rig, 40, 0, 25);
}

static void a_wait_keeps_its_stack_across_resets_rotations_and_pauses(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start(&rig, (struct pipeline_options){ .table_bytes = 1 }, EVENT_KERNEL, RUN_TRACE);
	add_state(&rig, 10, RECORD_THREAD_SEEN, STATE_BLOCKED);
	add_snapshot(&rig, 20, 21, SECOND_PLACE);

	for (uint64_t time = 110; time <= 310; time += 100) {
		add_checkpoint(&rig, time, CHECKPOINT_FLUSH);
		assert_ok(pipeline_advance(rig.pipeline, time * MILLISECOND));
	}
	rig_rotate(&rig);
	assert_places(&rig, 0, 300, 0);
	assert_int_equal(rig.result.trace.count, 3);
	assert_int_equal(rig.result.trace.items[2].repeats, 99);

	add_checkpoint(&rig, 330, CHECKPOINT_PAUSE);
	add_checkpoint(&rig, 700, CHECKPOINT_FLUSH);
	add_checkpoint(&rig, 1000, CHECKPOINT_RESUME);
	finish(&rig, 1005);
	assert_places(&rig, 0, 25, 0);
}

static void a_remembered_key_is_dropped_with_the_tables(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start_in(&rig, STATE_BLOCKED);
	add_snapshot(&rig, 20, 21, SECOND_PLACE);

	add_checkpoint(&rig, 110, CHECKPOINT_FLUSH);
	add_checkpoint(&rig, 210, CHECKPOINT_END_OF_FILE);
	assert_ok(pipeline_advance(rig.pipeline, 210 * MILLISECOND));
	rig_rotate(&rig);
	assert_places(&rig, 0, 200, 0);
	finish(&rig, 260);
	assert_places(&rig, 0, 50, 0);
}

static void add_times(struct rig *rig, uint64_t now, enum run_state state, uint64_t since,
		      uint64_t blocked)
{
	struct record record = at(now, RECORD_THREAD_TIMES);

	record.thread.times =
		(struct thread_times){ .since = since * MILLISECOND, .state = state, .seed = 1 };
	record.thread.times.totals[STATE_BLOCKED] = blocked * MILLISECOND;
	rig_add(rig, record);
}

static void add_wait(struct rig *rig, uint64_t now, uint64_t length)
{
	struct record record = made_sample(now * MILLISECOND, PID, FIRST);

	record.sample.state = STATE_BLOCKED;
	record.sample.period = length * MILLISECOND;
	rig_add(rig, record);
}

static void a_wait_keeps_its_stack_if_a_flush_comes_between_wake_up_and_switch(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start(&rig, (struct pipeline_options){ 0 }, EVENT_KERNEL, RUN_BPF);

	add_times(&rig, 100, STATE_PREEMPTED, 100, 90);
	add_checkpoint(&rig, 100, CHECKPOINT_FLUSH);
	add_times(&rig, 100, STATE_RUNNING, 100, 90);
	add_wait(&rig, 100, 90);
	finish(&rig, 100);
	assert_places(&rig, 90, 0, 0);
}

static void a_wait_from_bpf_gets_only_its_own_time(void **state)
{
	(void)state;
	AUTO_RIG struct rig rig;
	start(&rig, (struct pipeline_options){ 0 }, EVENT_KERNEL, RUN_BPF);

	/* The record of a first wait, of 30 ms, was dropped. */
	add_times(&rig, 100, STATE_RUNNING, 100, 90);
	add_wait(&rig, 100, 60);

	/* A snapshot has the start of the next wait, and BPF the rest. */
	add_times(&rig, 200, STATE_BLOCKED, 100, 90);
	add_snapshot(&rig, 200, 201, SECOND_PLACE);
	add_checkpoint(&rig, 205, CHECKPOINT_FLUSH);
	add_times(&rig, 300, STATE_RUNNING, 300, 290);
	add_wait(&rig, 300, 200);
	add_times(&rig, 300, STATE_NONE, 300, 290);

	/* Nor does an older thread with the same id count again. */
	struct record older = at(301, RECORD_THREAD_TIMES);
	older.thread.times = (struct thread_times){ .totals[STATE_RUNNING] = 299 * MILLISECOND,
						    .since = 301 * MILLISECOND };
	rig_add(&rig, older);

	/* A poll that was overtaken must not bring the thread back. */
	add_times(&rig, 301, STATE_BLOCKED, 100, 90);
	finish(&rig, 1000);
	assert_states(&rig, 0, 0, 290);
	assert_places(&rig, 60 + 95, 105, 30);
}

static void random_switches_add_up_to_within_one_sample(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 50; seed++) {
		AUTO_RIG struct rig rig;
		uint64_t chance = seed;
		uint64_t totals[RUN_STATES] = { 0 };
		struct record record = at(10, RECORD_SWITCH);

		start_in(&rig, record.state = STATE_RUNNING);
		for (int step = 0; step < 2000; step++) {
			uint64_t length =
				random_below(&chance, 1U << random_below(&chance, 23)) + 1;
			totals[record.state] += length;
			record.time += length;
			record.state = record.state == STATE_RUNNING
					       ? STATE_PREEMPTED + random_below(&chance, 2)
					       : STATE_RUNNING;
			rig_add(&rig, record);
			if (step % 100 == 0)
				rig_add(&rig, (struct record){ .type = RECORD_CHECKPOINT,
							       .time = record.time });
		}
		rig_add(&rig, (struct record){ .type = RECORD_EXIT,
					       .time = record.time,
					       .ids = record.ids });
		rig_finish(&rig);

		struct profile_totals found = { 0 };
		profile_sum(&rig.result, &found);
		for (size_t each = STATE_RUNNING; each < RUN_STATES; each++)
			assert_in_range(found.by_state[each], totals[each] / MILLISECOND,
					totals[each] / MILLISECOND + 1);
	}
}

static void short_lives_and_periodic_waits_get_their_share(void **state)
{
	(void)state;
	uint64_t of_short_lives = 0;
	uint64_t of_first_wait = 0;

	for (uint32_t i = 0; i < 10000; i++) {
		of_short_lives += samples_earned(MILLISECOND / 10, MILLISECOND, i);

		/* A loop of one interval, whose first wait takes 30% of it. */
		of_first_wait +=
			samples_earned(i * MILLISECOND + 300 * MICROSECOND, MILLISECOND, 5) - i;
	}
	assert_in_range(of_short_lives, 900, 1100);
	assert_in_range(of_first_wait, 2850, 3150);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_snapshot_counts_only_for_the_wait_that_held_all_of_it),
		cmocka_unit_test(
			a_tick_takes_the_time_since_the_last_unless_that_may_be_the_kernels),
		cmocka_unit_test(snapshots_past_the_limit_lose_their_dumps),
		cmocka_unit_test(the_first_switch_corrects_a_scan),
		cmocka_unit_test(a_thread_lives_from_its_fork_to_its_exit),
		cmocka_unit_test(a_scan_ends_the_threads_that_it_does_not_find),
		cmocka_unit_test(the_last_switches_of_an_unknown_thread_start_nothing),
		cmocka_unit_test(a_snapshot_does_not_outlast_lost_switches),
		cmocka_unit_test(a_wait_keeps_its_stack_across_resets_rotations_and_pauses),
		cmocka_unit_test(a_remembered_key_is_dropped_with_the_tables),
		cmocka_unit_test(a_wait_from_bpf_gets_only_its_own_time),
		cmocka_unit_test(
			a_wait_keeps_its_stack_if_a_flush_comes_between_wake_up_and_switch),
		cmocka_unit_test(random_switches_add_up_to_within_one_sample),
		cmocka_unit_test(short_lives_and_periodic_waits_get_their_share),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
