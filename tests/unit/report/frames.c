// SPDX-License-Identifier: GPL-3.0-or-later
/* --by function, --focus, --show-frames and --hide-frames. */
#include "libbase/clock.h"
#include "libbase/command.h"
#include "tests/unit/report/fixture.h"

#define script(fixture, ...) run_report(fixture, (const char *[]){ "script", __VA_ARGS__, NULL })

static void save_calls(struct fixture *f)
{
	add_stack(f, "main left+clamp", 2, .time = 1 * SECOND);
	add_stack(f, "main right+scale+clamp", 3, .time = 2 * SECOND);
	add_stack(f, "main left alloc", 4, .time = 3 * SECOND);
	add_stack(f, "main right+scale alloc", 1, .time = 4 * SECOND);
	save(f);
}

static void a_function_is_the_innermost_frame(void **state)
{
	struct fixture *f = *state;
	save_calls(f);
	assert_contains(run(f, "--by=function"), "samples  %        function name\n"
						 "5        50.0000  alloc\n"
						 "5        50.0000  clamp (inlined)\n");
	assert_string_equal(run(f, "--by=function", "--no-inline", "-n", "--sort=symbol", "-r"),
			    "3        30.0000  right\n"
			    "2        20.0000  left\n"
			    "5        50.0000  alloc\n");
	assert_string_equal(run(f, "--by=symbol,function,line", "--format=csv", "-i", "left"),
			    "symbol,function,inlined,line,samples,period,percent\n"
			    "left,clamp,1,/src/clamp.c:7,2,2000000,100.0000\n");
	assert_contains(run(f, "--by=function,line", "--format=json"),
			"{\"function\": \"clamp\", \"inlined\": true, "
			"\"line\": \"/src/clamp.c:7\", \"samples\": 5,");
	assert_contains(run(f, "--by=function", "--inclusive", "--format=json", "-i", "scale"),
			"{\"function\": \"scale\", \"inlined\": true, \"samples\": 0, "
			"\"period\": 0, \"total_samples\": 4,");
	assert_contains(run(f, "--by=function", "--tree", "--format=csv"),
			"image,function,inlined,depth,samples,period,percent,total_samples,"
			"total_period,total_percent\n/bin/app,main,0,0,0,0,0.0000,10,");
	assert_contains(run(f, "--by=function", "-c", "--format=csv", "-i", "scale"),
			"scale,1,/bin/app,caller,/bin/app,right,0,4,");
}

static void a_row_without_a_name_has_one_location(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", NULL, 1, .start = 0x100);
	save(f);
	assert_contains(run(f, "--by=function", "--format=json"),
			"{\"function\": null, \"location\": \"app+0x100\", \"samples\"");
	assert_contains(run(f, "--by=function,symbol", "--format=json"),
			"{\"function\": null, \"symbol\": null, \"location\": \"app+0x100\", \"s");
	assert_contains(run(f, "--by=function", "--format=csv"), "\napp+0x100,0,1,");
}

static void focus_keeps_the_stacks_through_a_function(void **state)
{
	struct fixture *f = *state;
	save_calls(f);
	assert_string_equal(run(f, "-n", "--by=symbol", "--focus=sca*"),
			    "3        75.0000  right\n"
			    "1        25.0000  alloc\n");
	assert_string_equal(f->err, "");
	assert_contains(run(f, "--format=json", "--focus=scale"), "\"selected\": 4}");
	assert_contains(run(f, "--xml", "--focus=scale,left"), "<!-- focus: scale,left -->");

	/* Unlike -i, it changes the counts of a call graph. */
	assert_string_equal(
		run(f, "--inclusive", "-n", "--by=symbol", "--focus=left", "-i", "alloc"),
		"4        66.6667  4        66.6667  alloc\n");
	assert_string_equal(fold(f, "--focus=scale", "--show-frames=main"), "app;main 4\n");
}

static void dropped_frames_give_their_samples_to_a_caller(void **state)
{
	struct fixture *f = *state;
	save_calls(f);
	assert_string_equal(fold(f, "--hide-frames=alloc,clamp"),
			    "app;main;left 6\napp;main;right;scale 4\n");
	assert_string_equal(fold(f, "--hide-frames=right,main"), "app;left;alloc 4\n"
								 "app;left;clamp 2\n"
								 "app;scale;clamp 3\n"
								 "app;scale;alloc 1\n");
	assert_string_equal(fold(f, "--show-frames=*a*", "--hide-frames=*l*"), "app;main 10\n");
	assert_string_equal(run(f, "-n", "--by=symbol,line", "--hide-frames=right,alloc,clamp"),
			    "6        60.0000  left                     left.c:7\n"
			    "4        40.0000  scale (inlined)          scale.c:7\n");
	assert_string_equal(run(f, "-n", "--by=function", "--hide-frames=alloc", "-e", "clamp"),
			    "4        80.0000  left\n"
			    "1        20.0000  scale (inlined)\n");
	assert_string_equal(f->err, "");
}

static void a_stack_that_keeps_no_frame_is_still_counted(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main parse alloc", 5);
	add_stack(f, "main alloc", 2);
	add_stack(f, "alloc", 1, .end = STACK_COPY_ENDED);
	add_stack(f, "stub@/lib/odd.so parse", 2, .end = STACK_NO_RULE);
	save(f);

	assert_string_equal(run(f, "-ln", "--show-frames=parse"),
			    "7        70.0000  app                      parse\n"
			    "3        30.0000  [hidden]                 [hidden]\n");
	assert_string_equal(f->err,
			    "hotbin: 3 samples (30.00%) with no frame that is kept, shown as "
			    "[hidden]; 1 of them with an incomplete stack\n");
	assert_string_equal(fold(f, "--show-frames=parse"), "app;parse 5\n"
							    "app;[truncated];parse 2\n"
							    "app;[truncated];[hidden] 1\n"
							    "app;[hidden] 2\n");
	assert_contains(f->err, "most end in /lib/odd.so");
	assert_string_equal(fold(f, "--show-frames=parse", "-e", "[hidden],[truncated]"),
			    "app;parse 5\n");

	run(f, "-l", "--focus=main");
	assert_contains(f->err, "--focus left out 3 samples with an incomplete stack");
	assert_string_equal(fold(f, "--focus=[truncated]", "-i", "alloc"),
			    "app;[truncated];alloc 1\n");
}

static void time_without_a_stack_keeps_its_name(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main wait", 3, .state = STATE_BLOCKED);
	add_no_stack(f, 1, .state = STATE_BLOCKED);
	save(f);
	assert_string_equal(fold(f, "--show-frames=main"), "app;main 3\napp;[no stack] 1\n");
}

/* Both stacks become "main alloc", and only one of them is selected. */
static void script_tells_apart_stacks_that_become_equal(void **state)
{
	struct fixture *f = *state;
	save_calls(f);
	assert_string_equal(script(f, "-F", "time,sym,srcline", "--focus=scale", "--time=4-",
				   "--hide-frames=right,alloc"),
			    "    4.000000: \n\t scale\n  scale.c:7 (inlined)\n"
			    "\t main\n  main.c:7\n\n");

	script(f, "-F", "sym", "--focus=left", "--show-frames=main");
	size_t samples = 0;
	for (const char *at = f->out; (at = strstr(at, "main")); at++)
		samples++;
	assert_int_equal(samples, 6);
}

static void a_flat_session_has_one_frame_to_filter(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "_Z4swapii", 3, .start = 0x100);
	add(f, "/bin/app", "main", 1, .start = 0x200);
	save(f);

	assert_string_equal(run(f, "-n", "--by=function", "--hide-frames=swap(int, int)"),
			    "3        75.0000  [hidden]\n"
			    "1        25.0000  main\n");
	assert_contains(f->err, "the session has no call stacks");

	/* A mangled name matches only as a whole. */
	assert_contains(run(f, "-l", "--hide-frames=_*"), "swap(int, int)");
	assert_null(strstr(run(f, "-l", "--hide-frames=_Z4swapii"), "swap"));
	run(f, "--focus=swop");
	assert_contains(f->err, "did you mean 'swap'");

	run(f, "--show-frames=py::*");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "--show-frames: no function with samples matches 'py::*'");
	assert_contains(f->err, "record with -g");
}

static void a_pattern_that_matches_nothing_is_explained(void **state)
{
	struct fixture *f = *state;
	save_calls(f);

	assert_string_equal(run(f, "--focus=scael"), "");
	assert_int_equal(f->status, 1);
	assert_contains(f->err, "--focus: no function with samples matches 'scael'");
	assert_contains(f->err, "'scale'");

	assert_string_equal(fold(f, "--show-frames=main,absent", "--hide-frames=gone"),
			    "app;main 10\n");
	assert_contains(f->err, "--show-frames: no function with samples matches 'absent'");
	assert_contains(f->err, "--hide-frames: no function with samples matches 'gone'");

	run(f, "--focus=left", "--time=4-");
	assert_contains(f->err, "the functions of --focus have samples only outside");
	run(f, "-l", "--hide-frames=alloc", "-i", "alloc");
	assert_contains(f->err, "'alloc' matches only frames that are dropped");
	run(f, "--hide-frames=[truncated]");
	assert_int_equal(f->status, 2);
}

static void symbols_are_selected_before_inlined_functions(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main left+clamp", 2);
	add_stack(f, "main right+scale+clamp", 3);
	add_stack(f, "main clamp", 4);
	save(f);

	assert_string_equal(run(f, "-n", "--by=symbol", "-i", "clamp"),
			    "4        100.000  clamp\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-i", "clamp,scale"),
			    "4        57.1429  clamp\n"
			    "3        42.8571  right\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-e", "clamp,scale"),
			    "2        100.000  left\n");
	assert_string_equal(run(f, "-n", "--by=function", "-i", "clamp"),
			    "5        55.5556  clamp (inlined)\n"
			    "4        44.4444  clamp\n");
	run(f, "-l", "-i", "main");
	assert_int_equal(f->status, 1);
}

static void a_comparison_filters_both_sides_or_one(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main work+clamp", 6);
	add_stack(f, "main idle", 2);
	save_as(f, "old", true);
	add_stack(f, "main work clamp", 3);
	add_stack(f, "main fresh", 1);
	save(f);

#define compare(f, ...) run(f, "-n", "--format=csv", "--by=function", __VA_ARGS__)
	assert_contains(compare(f, "{session:old}{}"), "clamp,6,6000000,75.0000,3,");
	assert_contains(compare(f, "--hide-frames=clamp", "{session:old}{}"),
			"work,6,6000000,75.0000,3,");
	assert_contains(compare(f, "{session:old --hide-frames=clamp}{}"),
			"work,6,6000000,75.0000,0,");
	assert_contains(compare(f, "{session:old --focus=idle}{--focus=fresh}"),
			"idle,2,2000000,100.0000,0,");
	assert_contains(compare(f, "--focus=fresh", "{session:old}{}"), "fresh,0,0,0.0000,1,");
	assert_contains(f->err, "so the cost of this side is 0");
	assert_contains(compare(f, "--show-frames=fresh", "{session:old}{}"),
			"[hidden],8,8000000,100.0000,3,");
	assert_string_equal(fold(f, "--show-frames=work", "{session:old}{}"),
			    "app;work 6 3\napp;[hidden] 2 1\n");
	compare(f, "--focus=absent", "{session:old}{}");
	assert_int_equal(f->status, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(a_function_is_the_innermost_frame),
		report_test(a_row_without_a_name_has_one_location),
		report_test(focus_keeps_the_stacks_through_a_function),
		report_test(dropped_frames_give_their_samples_to_a_caller),
		report_test(a_stack_that_keeps_no_frame_is_still_counted),
		report_test(time_without_a_stack_keeps_its_name),
		report_test(script_tells_apart_stacks_that_become_equal),
		report_test(a_flat_session_has_one_frame_to_filter),
		report_test(a_pattern_that_matches_nothing_is_explained),
		report_test(symbols_are_selected_before_inlined_functions),
		report_test(a_comparison_filters_both_sides_or_one),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
