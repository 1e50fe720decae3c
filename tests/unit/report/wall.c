// SPDX-License-Identifier: GPL-3.0-or-later
/* Reports of wall-clock time, on made-up sessions. A sample is a millisecond unless it says not. */
#include <stdio.h>

#include "libbase/clock.h"
#include "report/data/wall_time.h"
#include "tests/unit/report/fixture.h"

#define RUNNING .state = STATE_RUNNING
#define PREEMPTED .state = STATE_PREEMPTED
#define BLOCKED .state = STATE_BLOCKED

#define command(fixture, ...) run_report(fixture, (const char *[]){ __VA_ARGS__, NULL })

static void set_run(struct fixture *f, uint32_t flags, uint32_t stack_bytes)
{
	f->profile.runs.items[1].flags = RUN_STACKS | flags;
	f->profile.runs.items[1].stack_bytes = stack_bytes;
}

static void add_main_thread(struct fixture *f)
{
	add_stack(f, "main work", 300, .pid = 7, RUNNING);
	add_stack(f, "main work", 100, .pid = 7, PREEMPTED);
	add_stack(f, "main lock", 1600, .pid = 7, BLOCKED);
}

static void add_workers(struct fixture *f, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		char name[32];
		snprintf(name, sizeof(name), "worker-%u", i);
		add_stack(f, "start idle", 2000, .pid = 7, .tid = 100 + i, .comm = name, BLOCKED);
	}
}

static void durations_are_one_short_word(void **state)
{
	(void)state;
	assert_string_equal(duration_text(0).text, "0");
	assert_string_equal(duration_text(50 * MICROSECOND).text, "0.050ms");
	assert_string_equal(duration_text(12500 * MICROSECOND).text, "12.5ms");
	assert_string_equal(duration_text(SECOND - 1).text, "1.000s");
	assert_string_equal(duration_text(1000 * SECOND - 1).text, "1000s");
	assert_string_equal(duration_text(UINT64_MAX).text, "18446744074s");
}

static void idle_workers_take_one_row(void **state)
{
	struct fixture *f = *state;
	add_workers(f, 300);
	add_stack(f, "start tick", 2000, .pid = 7, .tid = 8, .comm = "timer", BLOCKED);
	add_stack(f, "start setup", 3, .pid = 7, .tid = 9, .comm = "brief", RUNNING);
	add_main_thread(f);
	save(f);

	assert_string_equal(
		command(f, "report"),
		"CPU: Test CPU, speed 2245.78 MHz (estimated)\n"
		"Wall-clock time of each thread, sampled every 1.0ms\n"
		"  running preempted   blocked  tid          comm             most time in\n"
		"  300.0ms   100.0ms    1.600s  7            app               80% lock\n"
		"        0         0    2.000s  8            timer            100% tick\n"
		"        0         0  600.000s  300 threads  worker-*         100% idle\n"
		"    3.0ms         0         0  9            brief            100% setup\n"
		"  303.0ms   100.0ms  603.600s  in all 303 threads\n"
		"\n"
		"To see where thread 7 was blocked:\n"
		"  hotbin report --tree -t 1 state:blocked tid:7\n"
		"To list every thread:\n"
		"  hotbin report --by pid,tid,comm,state\n"
		"For a flame graph:\n"
		"  hotbin export --format=html -o wall.html\n");
	assert_string_equal(f->err, "");
	assert_contains(
		run(f, "--session-dir=./hotbin_data", "session:cur*", "tid:7,8"),
		"--tree -t 1 --session-dir=./hotbin_data session:'cur*' state:blocked tid:7\n");
	assert_contains(
		run(f, "--focus=lock,tick", "--hide-frames=st*", "-e", "tick"),
		"wall.html --exclude-symbols=tick --focus=lock --focus=tick --hide-frames='st*'\n");
	assert_contains(run(f, "-m", "lib"),
			"     time|      %|\n------------------\n 604.003s 100.000 app\n");
}

static void a_main_thread_that_only_waits_comes_first(void **state)
{
	struct fixture *f = *state;
	add_workers(f, 3);
	add_stack(f, "main nap", 1990, .pid = 900, BLOCKED);
	save(f);
	assert_contains(command(f, "report"), "state:blocked tid:900\n");
	assert_contains(f->out, "worker-2");
}

#define WAIT " wait epoll_wait@/lib/libc.so.6"

static void callers_tell_apart_the_waits_in_one_function(void **state)
{
	struct fixture *f = *state;
	for (uint32_t pid = 10; pid < 20; pid++)
		add_stack(f, "main read_query sleep latch" WAIT, 2000, .pid = pid, BLOCKED);
	add_stack(f, "main update lock sleep latch" WAIT, 1990, .pid = 20, BLOCKED);
	add_stack(f, "main delete lock sleep latch" WAIT, 10, .pid = 20, BLOCKED);
	save(f);

	assert_string_equal(run_on_terminal(f, "-n"),
			    "        0         0    2.000s  20           app              "
			    "100% lock > ... > wait > epoll_wait\n"
			    "        0         0   20.000s  10 threads   app              "
			    "100% read_query > ... > wait > epoll_wait\n");
	assert_contains(run_on_terminal(f, "-n", "tid:20"), " 100% wait > epoll_wait\n");
}

static void a_pipe_gets_one_line_for_all_the_waits_in_one_function(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main read_query" WAIT, 300, .pid = 7, BLOCKED);
	add_stack(f, "main lock" WAIT, 300, .pid = 7, BLOCKED);
	add_stack(f, "main compute", 400, .pid = 7, RUNNING);
	save(f);
	assert_string_equal(run(f, "-n"),
			    "  400.0ms         0   600.0ms  7            app              "
			    " 60% wait > epoll_wait\n");
}

static void no_idle_thread_is_singled_out(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main accept", 2000, .pid = 10, BLOCKED);
	add_stack(f, "main lock", 2000, .pid = 11, BLOCKED);
	save(f);
	assert_contains(command(f, "report"), "To see where thread 10 was blocked:");
	assert_contains(run_report_on_terminal(f, (const char *[]){ "report", NULL }),
			"whole stacks:\n  hotbin report --tree -t 1\n");
}

static void a_wait_that_moves_among_workers_is_listed(void **state)
{
	struct fixture *f = *state;
	for (uint32_t tid = 100; tid < 300; tid++) {
		add_stack(f, "start idle", 1980, .pid = 7, .tid = tid, .comm = "pool", BLOCKED);
		add_stack(f, "start job lock", 8, .pid = 7, .tid = tid, .comm = "pool", BLOCKED);
		add_no_stack(f, 12, .pid = 7, .tid = tid, .comm = "pool", BLOCKED);
	}
	add_stack(f, "main join", 2000, .pid = 7, BLOCKED);
	add_stack(f, "gc@/usr/lib/libvm.so", 2001, .pid = 7, .tid = 8, BLOCKED);
	add_stack(f, "start stuck", 2000, .pid = 7, .tid = 9, BLOCKED);
	save(f);

	assert_contains(run(f, "-n"), " 99% idle\n        0 ");
	assert_string_equal(
		run_on_terminal(f, "-n"),
		"        0         0  400.000s  200 threads  pool              99% idle\n"
		"                                                              <1% lock\n"
		"        0         0    2.000s  7            app              100% join\n"
		"        0         0    2.000s  9            app              100% stuck\n"
		"        0         0    2.001s  8            app              100% gc\n");
}

static void a_wait_is_located_in_the_highest_layer_of_code(void **state)
{
	static const char *const cases[][2] = {
		{ "clone@/lib/libc.so.6 poll_loop@/usr/lib/libuv.so poll@/lib/libc.so.6",
		  "% poll_loop > poll\n" },
		{ "py::fetch:/srv/a.py#1 py::get:/opt/lib/python3.12/queue.py#2 eval@/opt/python "
		  "futex@/lib/libc.so.6",
		  "% py::fetch:/srv/a.py > py::get:/opt/lib/python3.12/queue.py\n" },
		{ "main@/opt/python py::get:/opt/lib/python3.12/queue.py#2 eval@/opt/libpython.so "
		  "futex@/lib/libc.so.6",
		  "% py::get:/opt/lib/python3.12/queue.py > futex\n" },
		{ "py::main:/bin/a#1 py::nap:/lib/python3.12/site-packages/a.py#2 eval@/opt/python",
		  "% py::nap:/lib/python3.12/site-packages/a.py\n" },
		{ "Shop.pay:a#1 monitorenter@/opt/libjvm.so park@/opt/libjvm.so "
		  "futex@/lib/libc.so.6",
		  "% Shop.pay:a > monitorenter\n" },
	};
	struct fixture *f = *state;

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		char session[32];
		snprintf(session, sizeof(session), "session:%zu", i);
		add_stack(f, cases[i][0], 5, .pid = 7, BLOCKED);
		save_as(f, session + strlen("session:"), true);
		assert_contains(run(f, "-n", session), cases[i][1]);
	}
}

static void the_waits_of_goroutines_are_said_to_be_missing(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "runtime.futex", 50, .pid = 7, BLOCKED);
	add(f, "/bin/app", "main.work", 50, .pid = 7, RUNNING);
	f->profile.images.items[1].language = LANGUAGE_GO;
	save(f);

	command(f, "report");
	assert_contains(f->err, "a goroutine that waits");
	run(f, "state:running");
	assert_string_equal(f->err, "");
}

static void threads_beyond_a_screen_are_summed(void **state)
{
	struct fixture *f = *state;
	for (uint32_t i = 1; i <= 2000; i++)
		add_stack(f, "main work", i, .pid = i, RUNNING);
	save(f);
	assert_contains(command(f, "report"),
			"\n    1961s         0         0  1980 more threads\n");
	assert_contains(f->out, "state:running tid:2000\n");
}

static void views_show_time_by_state(void **state)
{
	struct fixture *f = *state;
	add_main_thread(f);
	save(f);

	assert_contains(run(f, "--by=state"), "time     %        state\n"
					      "1.600s   80.0000  blocked\n"
					      "300.0ms  15.0000  running\n"
					      "100.0ms   5.0000  preempted\n");
	assert_contains(run(f, "--tree", "-n", "state:running,preempted"),
			"0              0  400.0ms  100.000  app ");
	assert_contains(run(f, "-l", "-a"), "time     cum. time     %");
	assert_contains(f->out, "\n400.0ms  2.000s        20.0000");
	assert_contains(run(f, "-c", "-i", "lock"), "\n  1.600s   100.000  app ");
	assert_contains(run(f, "--by=state", "--format=csv"),
			"\nblocked,1600,1600000000,80.0000\n");
	assert_contains(run(f, "--by=state", "--format=json"),
			"{\"state\": \"running\", \"samples\": 300,");
	assert_string_equal(fold(f, "state:preempted"), "app;main;work 100\n");
}

static void other_events_keep_their_samples(void **state)
{
	struct fixture *f = *state;
	add_main_thread(f);
	add_stack(f, "main work", 42, .pid = 7);
	save(f);

	assert_contains(run(f, "-l"), "time     %        samples  %        image");
	assert_contains(f->out, "\n400.0ms  20.0000  42       100.000  app");
	assert_contains(run(f, "-l", "state:blocked"), "time     %        image");
	assert_contains(run(f, "--by=state", "--format=json"), "\"state\": null, \"samples\": 42");
}

static void states_are_refused_where_there_are_none(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main", 5, .pid = 7, RUNNING);
	save_as(f, "wall", true);
	add_stack(f, "main", 5, .time = SECOND);
	save(f);

	const char **refused[] = {
		(const char *[]){ "report", "--by=state", NULL },
		(const char *[]){ "report", "state:blocked", NULL },
		(const char *[]){ "report", "--by=state", "{", "}", "{", "}", NULL },
		(const char *[]){ "export", "--format=folded", "state:running", NULL },
		(const char *[]){ "script", "-F", "+state", NULL },
	};
	for (size_t i = 0; i < ARRAY_COUNT(refused); i++) {
		assert_string_equal(run_report(f, refused[i]), "");
		assert_int_equal(f->status, 1);
		assert_contains(f->err, "hotbin record --wall");
	}
	run(f, "session:wall", "state:asleep");
	assert_int_equal(f->status, 2);
	assert_contains(f->err, "blocked");
	run(f, "session:wall", "state:blocked");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "no thread was sampled while it was blocked");
}

static void time_with_no_stack_is_not_truncated(void **state)
{
	struct fixture *f = *state;
	set_run(f, 0, 0);
	add_no_stack(f, 30, BLOCKED);
	save_as(f, "only", true);
	set_run(f, 0, 0);
	add_main_thread(f);
	add_no_stack(f, 480, .pid = 7, PREEMPTED);
	add_no_stack(f, 20, .pid = 7, RUNNING);
	save(f);

	assert_contains(fold(f, "session:current"), "app;[no stack] 500\n");
	assert_string_equal(f->err,
			    "hotbin: 500.0ms (20.00%) is shown as [no stack]: without BPF capture, "
			    "preempted time gets no stack and running time in the kernel gets no "
			    "stack; to get these stacks, record as root with --capture=bpf\n");
	assert_contains(run(f, "--tree", "--format=json"), "\"truncation\": null");
	assert_contains(f->out, "\"capture\": \"perf\"");
	assert_contains(f->out, "\"no_stack\": 500");
	run(f, "--tree", "state:blocked");
	assert_string_equal(f->err, "");

	assert_contains(run(f, "--tree", "session:only"), "[no stack]");
	assert_contains(f->err, "capture, only waits of over about 10 ms get a stack; to");
}

static void bpf_capture_is_not_advised_to_those_who_had_it(void **state)
{
	struct fixture *f = *state;
	set_run(f, RUN_BPF, 2 * MIB);
	add_main_thread(f);
	add_no_stack(f, 15, .pid = 7, RUNNING);
	save(f);

	run(f, "--tree");
	assert_string_equal(f->err, "");
	run(f, "--tree", "state:running");
	assert_contains(f->err, "higher --frequency");
	assert_null(strstr(f->err, "--capture"));
	assert_contains(run(f, "-X"), "<!-- capture: bpf -->");
}

static void remedies_for_truncation_fit_the_capture(void **state)
{
	static const struct {
		uint32_t flags;
		uint32_t stack_bytes;
		enum stack_end end;
		const char *said;
		const char *unsaid;
	} cases[] = {
		{ 0, 8192, STACK_COPY_ENDED, "--stack-size=61440", "2097152" },
		{ 0, 60 * KIB, STACK_COPY_ENDED, "--capture=bpf", "--stack-size" },
		{ RUN_BPF, 60 * KIB, STACK_COPY_ENDED, "--stack-size=2097152", "--capture" },
		{ RUN_BPF, 2 * MIB, STACK_COPY_ENDED, "60 KiB unless --stack-size", "--capture" },
		{ 0, 60 * KIB, STACK_RED_ZONE, "--capture=bpf", "no option" },
		{ RUN_BPF, 2 * MIB, STACK_RED_ZONE, "no option helps", "--capture" },
		{ 0, 60 * KIB, STACK_NO_REGISTER, "--capture=bpf", "no option" },
		{ RUN_BPF, 2 * MIB, STACK_NO_REGISTER, "waits that had not ended", "--capture" },
	};
	struct fixture *f = *state;

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		char session[32];
		snprintf(session, sizeof(session), "session:%zu", i);
		set_run(f, cases[i].flags, cases[i].stack_bytes);
		add_stack(f, "deep", 5, .end = cases[i].end);
		save_as(f, session + strlen("session:"), true);
		run(f, "--tree", session);
		assert_contains(f->err, cases[i].said);
		assert_null(strstr(f->err, cases[i].unsaid));
	}
}

static void runs_of_different_rates_add_up_as_time(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main fine", 300, .pid = 7, BLOCKED);
	add_no_stack(f, 1, .pid = 7, BLOCKED, .time = SECOND);
	f->profile.events.items[1].flags |= EVENT_KERNEL;
	save_as(f, "a", true);
	add_stack(f, "main coarse", 70, .pid = 7, BLOCKED, .period = 10 * MILLISECOND);
	add_no_stack(f, 1, .pid = 7, BLOCKED);
	save_as(f, "b", true);
	command(f, "merge", "hotbin_data/a", "hotbin_data/b");
	assert_int_equal(f->status, 0);

	assert_string_equal(run(f, "-n", "--by=event,image", "--format=csv"),
			    "wall-clock,/bin/app,70,700000000,69.8603\n"
			    "wall-clock,/bin/app,300,300000000,29.9401\n"
			    "wall-clock,[no stack],2,2000000,0.1996\n");
	assert_string_equal(fold(f, "-i", "main"), "app;main;coarse 700\napp;main;fine 300\n");
	assert_contains(f->err, "in units of 1.0ms");
	assert_contains(run(f, "-X", "-i", "coarse"), "setupcount=\"1000000\"");
	assert_contains(f->out, "<count>700</count>");
}

static void a_long_wait_is_split_by_time(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "nap", 4, .pid = 7, BLOCKED, .period = SECOND, .time = 14 * SECOND);
	add_stack(f, "poll", 2, .pid = 8, BLOCKED, .period = SECOND, .time = 12500 * MILLISECOND);
	add_stack(f, "work", 1, .pid = 8, RUNNING, .period = SECOND, .time = 13500 * MILLISECOND);
	add_stack(f, "lock", 3, .pid = 9, PREEMPTED, .period = SECOND, .time = 13200 * MILLISECOND);
	save(f);

	assert_string_equal(command(f, "script", "-F", "tid,time,period,state"),
			    "    7    11.000000: 1000000000 blocked \n"
			    "    9    11.200000: 1000000000 preempted \n"
			    "    8    11.500000: 1000000000 blocked \n"
			    "    7    12.000000: 1000000000 blocked \n"
			    "    9    12.200000: 1000000000 preempted \n"
			    "    8    12.500000: 1000000000 blocked \n"
			    "    7    13.000000: 1000000000 blocked \n"
			    "    9    13.200000: 1000000000 preempted \n"
			    "    8    13.500000: 1000000000 running \n"
			    "    7    14.000000: 1000000000 blocked \n");
	assert_string_equal(f->err, "");
	assert_string_equal(fold(f, "--time=12-13"), "app;nap 2\napp;lock 1\napp;poll 1\n");
	assert_string_equal(fold(f, "--time=+2.6-"), "app;nap 1\n");
	assert_string_equal(command(f, "script", "-F", "time", "tid:7", "--time=11.5-13.5"),
			    "   12.000000: \n   13.000000: \n");
	command(f, "merge", "hotbin_data");
	assert_string_equal(fold(f, "--time=-11.1"), "app;nap 1\n");
	assert_string_equal(f->err, "");
}

static void impossible_samples_are_damage(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "nap", 5, .state = RUN_STATES);
	save_as(f, "state", true);
	add_stack(f, "nap", 5, BLOCKED, .time = 4 * MILLISECOND);
	save(f);

	run(f, "session:state");
	assert_contains(f->err, "unknown state");
	command(f, "script");
	assert_contains(f->err, "repeats");
}

/* Six threads that idle for the whole run, and one that naps for most of it. */
static void save_nap(struct fixture *f, const char *name, uint64_t nap, uint64_t interval)
{
	static const char *const idlers[] = { "a", "b", "c", "d", "e", "f" };

	add_stack(f, "main work", 200 / interval, RUNNING, .period = interval * MILLISECOND);
	add_stack(f, "main nap", nap / interval, BLOCKED, .period = interval * MILLISECOND);
	for (size_t i = 0; i < ARRAY_COUNT(idlers); i++)
		add_stack(f, idlers[i], (200 + nap) / interval, BLOCKED,
			  .period = interval * MILLISECOND);
	save_as(f, name, true);
}

static void idle_threads_do_not_pass_a_longer_wait_off_as_drift(void **state)
{
	struct fixture *f = *state;
	save_nap(f, "short", 2000, 1);
	save_nap(f, "coarse", 2010, 10);
	save_nap(f, "current", 4000, 1);

	assert_contains(run(f, "-l", "{", "session:short", "}", "{", "}"),
			"+100.00   grew      app                      nap\n");
	assert_contains(f->out, "15.400s before, 29.400s after");
	assert_contains(run(f, "-n", "{", "session:short", "}", "{", "}"),
			"grew      blocked    app\n");
	assert_contains(f->out, ".         running    app\n");
	run(f, "-l", "-n", "--fail-above=0", "{", "session:short", "}", "{", "session:coarse", "}");
	assert_int_equal(f->status, 0);
	assert_null(strstr(f->out, "shrank"));
}

static void lost_stacks_do_not_add_to_the_time(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "nap", 1000, BLOCKED);
	save_as(f, "previous", true);
	add_stack(f, "nap", 400, BLOCKED);
	add_no_stack(f, 600, BLOCKED);
	f->profile.stats[STAT_LOST] = 60;
	save(f);

	assert_contains(run(f, "-l", "{", "session:previous", "}", "{", "}"), "total cost +0.00%");
	assert_contains(f->out, "-60.00    uncertain app ");
}

static void an_empty_session_leads_to_wall(void **state)
{
	struct fixture *f = *state;
	save(f);
	command(f, "report");
	assert_contains(f->err, "if the program was waiting, record with --wall");
}

static void formats_of_hot_code_refuse_pure_waiting(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "nap", 50, BLOCKED);
	save(f);
	command(f, "export", "--format=llvm");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "only running time");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_one_short_word),
		report_test(idle_workers_take_one_row),
		report_test(a_main_thread_that_only_waits_comes_first),
		report_test(callers_tell_apart_the_waits_in_one_function),
		report_test(a_pipe_gets_one_line_for_all_the_waits_in_one_function),
		report_test(no_idle_thread_is_singled_out),
		report_test(a_wait_that_moves_among_workers_is_listed),
		report_test(a_wait_is_located_in_the_highest_layer_of_code),
		report_test(the_waits_of_goroutines_are_said_to_be_missing),
		report_test(threads_beyond_a_screen_are_summed),
		report_test(views_show_time_by_state),
		report_test(other_events_keep_their_samples),
		report_test(states_are_refused_where_there_are_none),
		report_test(time_with_no_stack_is_not_truncated),
		report_test(bpf_capture_is_not_advised_to_those_who_had_it),
		report_test(remedies_for_truncation_fit_the_capture),
		report_test(runs_of_different_rates_add_up_as_time),
		report_test(a_long_wait_is_split_by_time),
		report_test(impossible_samples_are_damage),
		report_test(idle_threads_do_not_pass_a_longer_wait_off_as_drift),
		report_test(lost_stacks_do_not_add_to_the_time),
		report_test(an_empty_session_leads_to_wall),
		report_test(formats_of_hot_code_refuse_pure_waiting),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
