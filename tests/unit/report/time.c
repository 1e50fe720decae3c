// SPDX-License-Identifier: GPL-3.0-or-later
/* Selecting and grouping by time, on made-up sessions. */
#include <fcntl.h>
#include <sys/stat.h>

#include "libbase/clock.h"
#include "report/data/wall_range.h"
#include "tests/unit/report/fixture.h"

/* 2026-12-25T12:00:00Z */
#define NOON (UINT64_C(1798200000) * SECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

#define BOOTED_EARLY .link = { 900 * SECOND, NOON }
#define BOOTED_LATE .link = { 5 * SECOND, NOON + 2 * SECOND }

#define rows(f, ...) run(f, "--format=csv", "--no-header", __VA_ARGS__)
#define command(f, ...) run_report(f, (const char *[]){ __VA_ARGS__, NULL })

static void add_three_seconds(struct fixture *f)
{
	add(f, "/bin/app", "late", 30, BOOTED_EARLY, .second = 12, .period = 1);
	add(f, "/bin/app", "early", 10, BOOTED_EARLY, .second = 0, .period = 1);
	add(f, "/bin/app", "early", 20, BOOTED_EARLY, .second = 1, .period = 1);
	add(f, "/bin/app", "late", 40, BOOTED_EARLY, .second = 1, .period = 1);
}

static void rows_by_time_come_in_order(void **state)
{
	struct fixture *f = *state;
	add_three_seconds(f);
	save(f);

	assert_string_equal(rows(f, "--by=time,symbol"), "0,early,10,10,10.0000\n"
							 "1,late,40,40,40.0000\n"
							 "1,early,20,20,20.0000\n"
							 "12,late,30,30,30.0000\n");
	assert_string_equal(rows(f, "--by=time:10"), "0,70,70,70.0000\n10,30,30,30.0000\n");
	assert_contains(run(f, "--by=time:10", "--format=json"), "{\"time\": 10, \"samples\": 30,");
	assert_contains(rows(f, "--by=clock"), "2026-12-25T12:00:12.000Z,30,");
	assert_string_equal(rows(f, "--by=symbol"), "late,70,70,70.0000\nearly,30,30,30.0000\n");
}

static void a_tree_by_time_comes_in_order(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "late", 30, BOOTED_EARLY, .second = 1);
	add_stack(f, "early", 10, BOOTED_EARLY);
	save(f);

	const char *out = rows(f, "--tree", "--by=time");
	assert_contains(out, "early");
	assert_contains(strstr(out, "early"), "late");
}

static void a_range_takes_whole_seconds_and_says_if_it_rounds(void **state)
{
	struct fixture *f = *state;
	add_three_seconds(f);
	save(f);

	assert_string_equal(rows(f, "--by=time", "--time=+1-+2"), "1,60,60,100.0000\n");
	assert_string_equal(f->err, "");
	assert_string_equal(rows(f, "--by=time", "--time=912-"), "12,30,30,100.0000\n");
	assert_string_equal(rows(f, "--by=time", "--time=-+1.5"), "0,10,10,100.0000\n");
	assert_contains(f->err, "--time -+1.5 was rounded to whole seconds");
	assert_contains(rows(f, "--by=time", "--time=+1.5-"), "1,60,");

	rows(f, "--time=+0.1-+0.2");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "they are counted by the second");
	rows(f, "--by=time:0.5");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "record with --trace");
}

static void a_trace_gives_any_interval(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "wait", 250, .time = 900 * SECOND + 249 * MILLISECOND, .state = STATE_BLOCKED,
		  BOOTED_EARLY);
	save(f);

	assert_string_equal(rows(f, "--by=time:0.1"), "0,100,100000000,40.0000\n"
						      "0.1,100,100000000,40.0000\n"
						      "0.2,50,50000000,20.0000\n");
	assert_contains(rows(f, "--by=state", "--since=2026-12-25T12:00:00.2Z"), "blocked,50,");
}

static void machines_are_lined_up_by_the_wall_clock(void **state)
{
	struct fixture *f = *state;
	add_three_seconds(f);
	save_as(f, "a", true);
	add(f, "/bin/app", "other", 100, BOOTED_LATE, .second = 1, .period = 1);
	save_as(f, "b", true);

	static const char expected[] = "0,10,10,5.0000\n1,60,60,30.0000\n3,100,100,50.0000\n"
				       "12,30,30,15.0000\n";
	assert_string_equal(rows(f, "--by=time", "session:a,b"), expected);
	assert_string_equal(rows(f, "--by=session", "session:a,b", "--time=+1-+4"),
			    "b,100,100,62.5000\na,60,60,37.5000\n");

	command(f, "merge", "hotbin_data/a", "hotbin_data/b");
	assert_string_equal(rows(f, "--by=time"), expected);
	assert_string_equal(f->err, "");
}

static void save_rotated(struct fixture *f, const char *name, uint64_t ended)
{
	AUTO_BUFFER struct buffer path = { 0 };
	const struct timespec time = { .tv_sec = (time_t)(ended / SECOND) };

	save_as(f, name, true);
	buffer_printf(&path, "hotbin_data/%s", name);
	assert_int_equal(
		utimensat(AT_FDCWD, buffer_text(&path), (struct timespec[]){ time, time }, 0), 0);
}

static void since_reads_the_rotated_sessions_that_it_needs(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "first", 1, BOOTED_EARLY, .second = 59, .period = 1);
	save_rotated(f, "2026-12-25T12-00-00.000Z", NOON + MINUTE);
	add(f, "/bin/app", "second", 3, BOOTED_EARLY, .second = 60, .period = 1);
	save_rotated(f, "2026-12-25T12-01-00.000Z", NOON + 2 * MINUTE);
	for (int copy = 0; copy < 2; copy++) {
		add(f, "/bin/app", "third", 5, BOOTED_EARLY, .second = 150, .period = 1);
		save_rotated(f, copy ? "current" : "2026-12-25T12-02-00.000Z", NOON + 3 * MINUTE);
	}
	write_text("hotbin_data/2026-12-25T12-30-00.000Z.txt", "not a session");

	assert_string_equal(rows(f, "--by=symbol", "--since=2026-12-25T12:00:59Z",
				 "--until=2026-12-25T12:01:01Z"),
			    "second,3,3,75.0000\nfirst,1,1,25.0000\n");
	assert_contains(run(f, "--format=json", "--since=2026-12-25T12:02:10Z"),
			"\"totals\": {\"samples\": 5,");
	assert_contains(run(f, "--format=json", "--until=2026-12-26T00:00Z"),
			"\"totals\": {\"samples\": 9,");

	setenv("TZ", "UTC", 1);
	tzset();
	rows(f, "--until=2026-12-24");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "the samples span 2026-12-25 12:00:59 to 2026-12-25 12:02:31");
}

static void samples_without_a_time_are_named_or_refused(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "old", 7, .period = 1);
	save(f);
	rows(f, "--by=time");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "earlier release");

	add(f, "/bin/app", "traced", 1, .period = 1, .time = SECOND);
	save(f);
	assert_string_equal(rows(f, "--by=time"), "0,1,1,100.0000\n");
	assert_contains(f->err, "left out for lack of a time: 7 of the 8 samples");
	rows(f, "--since=1h");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "not linked to the wall clock");
	rows(f, "--by=clock");
	assert_int_equal(f->status, 1);
}

static void reports_tell_when_and_how_busy(void **state)
{
	struct fixture *f = *state;
	add_three_seconds(f);
	f->profile.runs.items[1].started = NOON + 250 * MILLISECOND;
	f->profile.stats[STAT_DURATION] = 13 * SECOND;
	f->profile.stats[STAT_CPU_BUSY] = 1300;
	f->profile.stats[STAT_CPU_OTHER] = 24700;
	save(f);

	assert_contains(run(f, "--format=json"), "\"started\": \"2026-12-25T12:00:00.250Z\",\n"
						 "  \"duration_ns\": 13000000000,\n"
						 "  \"cpu_busy_percent\": 5.0,\n");
	assert_contains(run(f, "--xml"), "recording: started=2026-12-25T12:00:00.250Z "
					 "duration_ns=13000000000 cpu_busy_percent=5.0");
	assert_null(strstr(run(f, "-l"), "busy"));
}

static struct wall_range resolve(const char *since, const char *until)
{
	struct wall_range range = { .since_text = since, .until_text = until };
	assert_ok(wall_range_resolve(&range, NOON));
	return range;
}

static void times_are_read_as_people_write_them(void **state)
{
	static const struct {
		const char *text;
		uint64_t time;
	} cases[] = {
		{ "40s", NOON - 40 * SECOND },
		{ "1.5m", NOON - 90 * SECOND },
		{ "1h30m", NOON - 90 * MINUTE },
		{ "2d", NOON - 48 * HOUR },
		{ "99999999999d", 0 },
		{ "13:05", NOON - 55 * MINUTE },
		{ "9:00:01", NOON - 5 * HOUR + SECOND },
		{ "11:00Z", NOON - HOUR },
		{ "15:00", NOON - 23 * HOUR },
		{ "2026-12-25", NOON - 14 * HOUR },
		{ "2026-12-25 13:00", NOON - HOUR },
		{ "2026-12-25T11:00:00Z", NOON - HOUR },
		{ "2026-12-25T11:00:00.5-00:30", NOON - 30 * MINUTE + SECOND / 2 },
	};
	static const char *const wrong[] = { "",
					     "40",
					     "s",
					     "-5m",
					     "1e3s",
					     "25:00",
					     "14:05 pm",
					     "2026-02-30",
					     "1969-01-01",
					     "9999-01-01",
					     "yesterday",
					     "1..2s",
					     "13:05:00.5e3",
					     "13:05:00.",
					     "13:05.5",
					     "2026-12-25.5" };

	(void)state;
	setenv("TZ", "EET-2", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_int_equal(resolve(cases[i].text, NULL).since, cases[i].time);
	for (size_t i = 0; i < ARRAY_COUNT(wrong); i++)
		assert_fails(
			wall_range_resolve(&(struct wall_range){ .since_text = wrong[i] }, NOON),
			"--since takes an age or a time");

	assert_int_equal(resolve("13:00", "15:00").until, NOON + HOUR);
	assert_int_equal(resolve("22:00", "23:00").until, NOON - 15 * HOUR);
	assert_int_equal(resolve("23:00", "01:00").until, NOON - 13 * HOUR);
	assert_fails(wall_range_resolve(&(struct wall_range){ "20s", .until_text = "40s" }, NOON),
		     "--until 40s is not later than --since 20s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(rows_by_time_come_in_order),
		report_test(a_tree_by_time_comes_in_order),
		report_test(a_range_takes_whole_seconds_and_says_if_it_rounds),
		report_test(a_trace_gives_any_interval),
		report_test(machines_are_lined_up_by_the_wall_clock),
		report_test(since_reads_the_rotated_sessions_that_it_needs),
		report_test(samples_without_a_time_are_named_or_refused),
		report_test(reports_tell_when_and_how_busy),
		report_test(times_are_read_as_people_write_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
