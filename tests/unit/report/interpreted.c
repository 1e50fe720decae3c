// SPDX-License-Identifier: GPL-3.0-or-later
/* The frames of interpreted functions, and the lines that samples are charged to. */
#include <stdio.h>

#include "libbase/command.h"
#include "tests/unit/report/fixture.h"

#define annotate(fixture, ...) \
	run_report(fixture, (const char *[]){ "annotate", __VA_ARGS__, NULL })

#define START "main@/bin/python py::<module>:x.py#5 "
#define EVAL " eval@/bin/python"

static void add_python(struct fixture *f, uint32_t pid)
{
	add_stack(f, START "py::f:x.py#2" EVAL, 4, .pid = pid);
	add_stack(f, START "py::f:x.py#3" EVAL " add@/bin/python", 3, .pid = pid);
	add_stack(f, START "py::f:x.py#3" EVAL " dot@/lib/ext.so", 2, .pid = pid);
	add_stack(f, "main@/bin/python py::<module>:x.py#4" EVAL " copy@/lib/libc.so!", 1,
		  .pid = pid);
}

static void write_source(const char *path)
{
	FILE *file = fopen(path, "we");
	assert_non_null(file);
	assert_true(fputs("def f():\n  two\n  three\nfour\nf()\n", file) >= 0);
	assert_int_equal(fclose(file), 0);
}

static void workers_add_up(void **state)
{
	struct fixture *f = *state;
	add_python(f, 7);
	add_python(f, 8);
	add(f, "[jit]", "compiled", 20, .kind = IMAGE_JIT, .pid = 9);
	save(f);

	assert_string_equal(run(f, "-n", "--by=function", "--show-frames=py::*"),
			    "20       50.0000  [hidden]\n"
			    "18       45.0000  py::f:x.py\n"
			    "2         5.0000  py::<module>:x.py\n");
	assert_contains(run(f, "-ln", "--hide-frames=eval,add,dot"),
			"20       50.0000  [jit]@9                  compiled\n"
			"18       45.0000  [jit]                    py::f:x.py\n");
	assert_string_equal(run(f, "-n", "--by=pid,function", "--show-frames=py::f", "-e[hidden]"),
			    "9        50.0000  7        py::f:x.py\n"
			    "9        50.0000  8        py::f:x.py\n");
	assert_string_equal(run(f, "--inclusive", "-n", "-g", "-i", "py::f"),
			    "0              0  18       45.0000  x.py:2                      "
			    "[jit]                    py::f:x.py\n");

	/* Addresses belong to one process. */
	assert_contains(run(f, "-dn", "--show-frames=py::f"),
			"[jit]@8                  py::f:x.py");
}

static void a_function_that_only_calls_others_leads_to_focus(void **state)
{
	struct fixture *f = *state;
	add_stack(f, START "py::outer:x.py#7 py::f:x.py#2" EVAL, 4);
	save(f);
	run(f, "-l", "-i", "py::outer");
	assert_contains(f->err, "use --focus");
	assert_contains(run(f, "-ln", "--focus", "py::outer"), "4        100.000 ");
}

static void sessions_match_whatever_their_pids(void **state)
{
	struct fixture *f = *state;
	add_python(f, 7);
	save_as(f, "old", true);
	add_python(f, 8);
	add_python(f, 9);
	save(f);
	assert_contains(run(f, "-l", "--format=csv", "--show-frames=py::*", "{session:old}{}"),
			"\n[jit],py::f:x.py,9,9000000,90.0000,18,");
}

static void a_program_that_has_moved_still_matches(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "py::f:/v1/x.py#2" EVAL, 2);
	add_stack(f, "py::load:/lib/a/util.py#2" EVAL, 1);
	add_stack(f, "py::load:/lib/b/util.py#2" EVAL, 1);
	save_as(f, "old", true);
	add_stack(f, "py::f:/v2/x.py#2" EVAL, 3);
	add_stack(f, "py::load:/lib/b/util.py#2" EVAL, 1);
	save(f);

	run(f, "--by=function", "--format=csv", "--show-frames=py::*", "{session:old}{}");
	assert_contains(f->out, "\npy::f:/v2/x.py,2,2000000,50.0000,3,");
	assert_contains(f->out, "\npy::load:/lib/a/util.py,1,1000000,25.0000,0,");
	assert_contains(f->out, "\npy::load:/lib/b/util.py,1,1000000,25.0000,1,");
}

static void samples_take_the_line_of_the_interpreted_caller(void **state)
{
	struct fixture *f = *state;
	add_python(f, 7);
	save(f);

	static const char lines[] = "4        40.0000  x.py:2\n"
				    "3        30.0000  x.py:3\n"
				    "2        20.0000  dot.c:7\n"
				    "1        10.0000  x.py:4\n";
	assert_string_equal(run(f, "-n", "--by=line"), lines);
	assert_null(strstr(f->err, "without a line"));

	/* The extension does not become the interpreter by being next to the interpreted frame. */
	assert_string_equal(run(f, "-n", "--by=line", "--hide-frames=eval"), lines);
	assert_string_equal(run(f, "-n", "--by=line", "--hide-frames=py::*"),
			    "4        40.0000  eval.c:7\n"
			    "3        30.0000  add.c:7\n"
			    "2        20.0000  dot.c:7\n"
			    "1        10.0000  (no location information)\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-t", "35"), "4        40.0000  eval\n");
}

static void the_interpreters_debug_data_is_not_sought(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "py::f:x.py#2 eval@/gone/python!", 1, .build_id = "1234");
	save(f);

	assert_string_equal(run(f, "-n", "--by=line"), "1        100.000  x.py:2\n");
	assert_string_equal(f->err, "");
	run(f, "--by=line", "--hide-frames=py::*");
	assert_contains(f->err, "/gone/python: no lines");
}

static void compiled_and_native_methods_keep_their_lines(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "run:A.java#3", 8);
	add_stack(f, "run:A.java#4 hot", 4);
	add_stack(f, "run:A.java#4 hot copy@/lib/libc.so!", 2);
	add_stack(f, "run:A.java#5 inflate:Z.java#0 zip@/lib/libzip.so", 1);
	save(f);

	assert_string_equal(run(f, "-n", "--by=line"), "8        53.3333  A.java:3\n"
						       "6        40.0000  hot.c:7\n"
						       "1         6.6667  zip.c:7\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-i", "inflate"),
			    "1        100.000  zip\n");
}

static void a_compiled_method_without_a_line_is_not_charged_to_its_caller(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "run:A.java#4 hot!", 4);
	add_stack(f, "run:A.java#4 stub!", 3);
	add_stack(f, "run:A.java#4 hot", 1);
	save(f);
	assert_string_equal(run(f, "-n", "--by=line"),
			    "4        50.0000  (no location information)\n"
			    "3        37.5000  A.java:4\n"
			    "1        12.5000  hot.c:7\n");
}

static void a_name_selects_what_an_interpreted_function_ran(void **state)
{
	struct fixture *f = *state;
	add_python(f, 7);
	save(f);

	assert_string_equal(run(f, "-n", "--by=symbol", "-i", "py::<module>"),
			    "1        100.000  copy\n");
	assert_string_equal(run(f, "-n", "--by=symbol", "-e", "py::f:*"),
			    "1        100.000  copy\n");
	assert_string_equal(run(f, "-n", "--by=line", "-i", "add"), "3        100.000  x.py:3\n");
	run(f, "-l", "-i", "py::g");
	assert_contains(f->err, "'py::f'");
}

static void annotate_shows_the_interpreted_source(void **state)
{
	static const char listing[] =
		"               :def f():\n"
		"     8 57.1429 :  two /* py::f:x.py total:     14 100.000 */\n"
		"     6 42.8571 :  three\n"
		"               :four\n";
	struct fixture *f = *state;
	for (uint32_t pid = 7; pid <= 8; pid++) {
		add_stack(f, "py::f:x.py#2" EVAL, 4, .pid = pid);
		add_stack(f, "py::f:x.py#3" EVAL " add@/bin/python", 3, .pid = pid);
	}
	save(f);
	write_source("x.py");

	assert_contains(annotate(f, "-s"), listing);
	assert_contains(f->err, "x.py is newer than the recording");
	assert_contains(annotate(f, "-i", "py::f"), listing);
	assert_int_equal(f->status, 0);

	assert_string_equal(annotate(f, "-a", "-i", "py::f"), "");
	assert_contains(f->err, "interpreted functions have no machine code");
	assert_int_equal(f->status, 1);
}

static void a_pseudo_name_is_never_opened(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "py::<module>:<string>#1" EVAL, 1);
	save(f);
	write_source("<string>");

	assert_string_equal(annotate(f, "-s"), "");
	assert_contains(f->err, "not annotated: <string>: it is not a file\n");
	assert_null(strstr(f->err, "--assembly"));
}

static void a_threads_time_is_in_the_interpreted_function(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "py::serve:x.py#2" EVAL " acquire@/bin/python sem_wait@/lib/libc.so", 10,
		  .state = STATE_BLOCKED, .application = "/bin/python");
	save(f);
	assert_contains(run(f, "-n"), "100% py::serve:x.py > sem_wait\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(workers_add_up),
		report_test(a_function_that_only_calls_others_leads_to_focus),
		report_test(sessions_match_whatever_their_pids),
		report_test(a_program_that_has_moved_still_matches),
		report_test(samples_take_the_line_of_the_interpreted_caller),
		report_test(the_interpreters_debug_data_is_not_sought),
		report_test(compiled_and_native_methods_keep_their_lines),
		report_test(a_compiled_method_without_a_line_is_not_charged_to_its_caller),
		report_test(a_name_selects_what_an_interpreted_function_ran),
		report_test(annotate_shows_the_interpreted_source),
		report_test(a_pseudo_name_is_never_opened),
		report_test(a_threads_time_is_in_the_interpreted_function),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
