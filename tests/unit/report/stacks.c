// SPDX-License-Identifier: GPL-3.0-or-later
/* The views of call stacks, and their export. */
#include <inttypes.h>
#include <stdio.h>

#include "libbase/command.h"
#include "tests/unit/report/fixture.h"

#define RULE "-------------------------------------------------------------------------------\n"

static void save_diamond(struct fixture *f)
{
	add_stack(f, "main left leaf", 6);
	add_stack(f, "main right leaf", 3);
	add_stack(f, "main", 1);
	save(f);
}

static void the_call_graph_has_opreports_layout(void **state)
{
	struct fixture *f = *state;
	save_diamond(f);
	assert_contains(run(f, "-c", "-i", "leaf,main"),
			"samples  %        image name               symbol name\n" RULE
			"  3        33.3333  app                      right\n"
			"  6        66.6667  app                      left\n"
			"9        90.0000  app                      leaf\n"
			"  9        100.000  app                      leaf [self]\n" RULE
			"1        10.0000  app                      main\n"
			"  6        60.0000  app                      left\n"
			"  3        30.0000  app                      right\n"
			"  1        10.0000  app                      main [self]\n" RULE);
	assert_null(strstr(f->out, "left [self]"));
	assert_string_equal(f->err, "");

	assert_string_equal(run(f, "-cn", "-t", "50", "-e", "leaf,left"),
			    "1        10.0000  app                      main\n"
			    "  6        60.0000  app                      left\n"
			    "  1        10.0000  app                      main [self]\n" RULE);
	assert_contains(
		run(f, "-c", "--format=json", "-i", "left"),
		"\"symbol\": \"left\", \"samples\": 0, \"period\": 0, \"total_samples\": 6, "
		"\"total_period\": 6000000, \"callers\": [{\"image\": \"/bin/app\", "
		"\"symbol\": \"main\", \"samples\": 6, \"period\": 6000000}], \"callees\": "
		"[{\"image\": \"/bin/app\", \"symbol\": \"leaf\", \"samples\": 6,");
}

static void the_tree_and_the_totals_go_by_weight(void **state)
{
	struct fixture *f = *state;
	save_diamond(f);
	assert_contains(run(f, "--tree", "-t", "50"),
			"samples  %        total    total %  image name               symbol name\n"
			"1        10.0000  10       100.000  app                      main\n"
			"0              0  6        60.0000  app                        left\n"
			"6        60.0000  6        60.0000  app                          leaf\n");
	assert_null(strstr(f->out, "right"));
	assert_string_equal(run(f, "--tree", "--format=csv", "-n", "-i", "right"),
			    "/bin/app,main,0,0,0,0,0.0000,3,3000000,100.0000\n"
			    "/bin/app,right,0,1,0,0,0.0000,3,3000000,100.0000\n"
			    "/bin/app,leaf,0,2,3,3000000,100.0000,3,3000000,100.0000\n");
	assert_string_equal(run(f, "--inclusive", "-n", "-t", "70"),
			    "1        10.0000  10       100.000  app                      main\n"
			    "9        90.0000  9        90.0000  app                      leaf\n");
	assert_string_equal(run(f, "--inclusive", "-n", "--by=image"),
			    "10       100.000  10       100.000  app\n");
	assert_string_equal(fold(f, "-e", "left"), "app;main 1\napp;main;right;leaf 3\n");
}

static void the_inverted_tree_starts_from_the_leaves(void **state)
{
	struct fixture *f = *state;
	save_diamond(f);
	assert_string_equal(
		run(f, "--tree", "--invert", "-n"),
		"9        90.0000  9        90.0000  app                      leaf\n"
		"0              0  6        60.0000  app                        left\n"
		"0              0  6        60.0000  app                          main\n"
		"0              0  3        30.0000  app                        right\n"
		"0              0  3        30.0000  app                          main\n"
		"1        10.0000  1        10.0000  app                      main\n");
	assert_string_equal(run(f, "--tree", "--invert", "--format=csv", "-n", "-t", "60"),
			    "/bin/app,leaf,0,0,9,9000000,90.0000,9,9000000,90.0000\n"
			    "/bin/app,left,0,1,0,0,0.0000,6,6000000,60.0000\n"
			    "/bin/app,main,0,2,0,0,0.0000,6,6000000,60.0000\n");
	assert_contains(run(f, "--tree", "--invert", "--format=json"), "\"inverted\": true");
}

static void inversion_reverses_every_stack(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "f f f", 8);
	add_stack(f, "f f", 4);
	add_stack(f, "g f+h", 2);
	add_stack(f, "f", 1, .end = STACK_NO_RULE);
	add_stack(f, "g f", 3, .pid = 8, .comm = "other");
	save(f);
	assert_string_equal(fold(f, "--invert"), "app;f;f 4\n"
						 "app;f;f;f 8\n"
						 "app;f;[truncated] 1\n"
						 "app;h;f;g 2\n"
						 "other;f;g 3\n");
}

static void an_inlined_function_is_one_entry(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main left+clamp", 2);
	add_stack(f, "main right+scale+clamp", 3);
	add_stack(f, "main left clamp", 4);
	save(f);

	assert_string_equal(fold(f, "-D", "none"),
			    "app;main;left;clamp 6\napp;main;right;scale;clamp 3\n");
	assert_string_equal(fold(f, "--no-inline"),
			    "app;main;left 2\napp;main;left;clamp 4\napp;main;right 3\n");
	assert_string_equal(run(f, "--inclusive", "-n", "--by=symbol", "-i", "clamp"),
			    "5        55.5556  5        55.5556  clamp (inlined)\n"
			    "4        44.4444  4        44.4444  clamp\n");
	assert_contains(run(f, "--tree", "--format=json"),
			"\"symbol\": \"scale\", \"inlined\": true, \"depth\": 2,");
	assert_string_equal(run(f, "-n", "--by=symbol,line", "-e", "clamp"),
			    "3        60.0000  right                    clamp.c:7 (in clamp)\n"
			    "2        40.0000  left                     clamp.c:7 (in clamp)\n");
	assert_contains(run(f, "--by=line", "--format=json"),
			"{\"line\": \"/src/clamp.c:7\", \"function\": \"clamp\", \"samples\": 9,");
	assert_contains(run(f, "--by=line", "--no-inline"), "33.3333  right.c:7\n");
}

static void incomplete_stacks_are_set_apart_and_explained(void **state)
{
	static const char *const views[] = { "-c", "--tree", "--inclusive" };
	struct fixture *f = *state;
	add_stack(f, "main leaf", 1, .end = STACK_NO_RULE);
	add_stack(f, "main leaf", 6);
	add_stack(f, "leaf", 2, .end = STACK_COPY_ENDED);
	add(f, "/bin/app", "leaf", 1, .kind = IMAGE_JIT);
	save(f);

	assert_string_equal(fold(f, "-i", "leaf"), "app;main;leaf 6\n"
						   "app;[truncated];leaf 3\n"
						   "app;[truncated];main;leaf 1\n");
	for (size_t i = 0; i < ARRAY_COUNT(views); i++) {
		assert_contains(run(f, views[i]), "-                        [truncated]\n");
		assert_contains(f->err, "4 samples (40.00%) with an incomplete stack");
		assert_contains(f->err, "(2 of them): the stack was larger");
		assert_contains(f->err, "--stack-size");
	}
	assert_contains(run(f, "-c", "--format=json"),
			"\"truncation\": {\"samples\": 4, \"cause\"");
	assert_string_equal(fold(f, "-e", "[truncated]"), "app;main;leaf 6\n");
	assert_string_equal(f->err, "");
}

static void a_few_samples_in_an_exec_cause_no_warning(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main leaf", 100);
	add_stack(f, "main other", 99);
	add_stack(f, "exec", 2, .end = STACK_NO_USER_STATE);
	save(f);

	assert_contains(run(f, "--tree"), "[truncated]\n");
	assert_string_equal(f->err, "");
	assert_contains(run(f, "--tree", "--format=json"), "\"truncation\": {\"samples\": 2,");
	run(f, "--tree", "-e", "other");
	assert_contains(f->err, "2 samples (1.96%) with an incomplete stack");
}

static void folded_stacks_keep_their_form(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main La;\n\033b", 2, .comm = "x;y\r");
	add_stack(f, "main", 5, .event = "faults");
	save(f);

	assert_string_equal(fold(f, "session:current"), "x:y\\x0d;main;La:\\x0a\\x1bb 2\n");
	assert_contains(f->err, "of cpu-clock alone");
	assert_string_equal(fold(f, "event:faults"), "app;main 5\n");
	assert_string_equal(f->err, "");
	fold(f, "event:fault");
	assert_contains(f->err, "did you mean 'faults'");
}

static void what_cannot_be_shown_is_refused(void **state)
{
	static const char *const cases[][3] = {
		{ "--tree", "-X", "no place" },
		{ "--inclusive", "-X", "no place" },
		{ "-c", "--tree", "choose one" },
		{ "-l", "--invert", "add --tree" },
		{ "-c", "--invert", "--tree in place of --callgraph" },
		{ "-c", "--by=line", "not lines" },
	};
	struct fixture *f = *state;
	add(f, "/bin/app", "leaf", 1, .kind = IMAGE_JIT);
	save(f);

	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		run(f, cases[i][0], cases[i][1]);
		assert_int_equal(f->status, STATUS_USAGE);
		assert_contains(f->err, cases[i][2]);
	}
	assert_string_equal(run(f, "-c"), "");
	assert_int_equal(f->status, STATUS_FAILURE);
	assert_contains(f->err, "with -g");
	assert_string_equal(fold(f, "--no-inline"), "app;leaf 1\n");
	assert_contains(f->err, "with -g");
}

static void any_depth_is_fine(void **state)
{
	struct fixture *f = *state;
	AUTO_BUFFER struct buffer stack = { 0 };
	for (int i = 0; i < 10000; i++)
		buffer_put_text(&stack, "even+odd ");
	buffer_put_text(&stack, "leaf");
	add_stack(f, buffer_text(&stack), 1);
	save(f);

	assert_contains(run(f, "--tree"), " [20000] leaf\n");
	assert_contains(run(f, "--tree", "--invert"), " [20000] even\n");
	assert_contains(run(f, "-c", "--format=csv"),
			"even,0,caller,/bin/app,odd,1,1,1000000,100.0");
	assert_int_equal(strlen(fold(f, "-i", "odd")), strlen("app; 1\n") + stack.bytes.count);
}

enum {
	LETTERS = 5
};

/* What a plain count over each stack gives. Functions are letters. */
struct stats {
	uint64_t totals[LETTERS];
	uint64_t calls[LETTERS][LETTERS];
};

static void add_random_stack(struct fixture *f, uint64_t *seed, struct stats *stats)
{
	char stack[24] = { 0 };
	size_t depth = 1 + random_below(seed, sizeof(stack) / 2);
	for (size_t i = 0; i < depth; i++) {
		stack[2 * i] = (char)('a' + random_below(seed, LETTERS));
		stack[2 * i + 1] = i + 1 < depth ? ' ' : '\0';
	}
	uint64_t samples = 1 + random_below(seed, 9);
	add_stack(f, stack, samples, .pid = random_below(seed, 3));

	for (int a = 0; a < LETTERS; a++) {
		stats->totals[a] += strchr(stack, 'a' + a) ? samples : 0;
		for (int b = 0; b < LETTERS; b++) {
			const char call[] = { (char)('a' + a), ' ', (char)('a' + b), '\0' };
			stats->calls[a][b] += strstr(stack, call) ? samples : 0;
		}
	}
}

static void recursion_counts_a_sample_once(void **state)
{
	struct fixture *f = *state;
	struct stats stats = { 0 };
	uint64_t seed = 3;
	for (int i = 0; i < 300; i++)
		add_random_stack(f, &seed, &stats);
	save(f);

	run(f, "-c", "--format=csv");
	AUTO_BUFFER struct buffer line = { 0 };
	for (int a = 0; a < LETTERS; a++) {
		buffer_clear(&line);
		buffer_printf(&line, ",%c,0,total,,,,%" PRIu64 ",", 'a' + a, stats.totals[a]);
		assert_contains(f->out, buffer_text(&line));
		for (int b = 0; b < LETTERS; b++) {
			buffer_clear(&line);
			buffer_printf(&line, ",%c,0,callee,/bin/app,%c,0,%" PRIu64 ",", 'a' + a,
				      'a' + b, stats.calls[a][b]);
			assert_contains(f->out, buffer_text(&line));
			buffer_clear(&line);
			buffer_printf(&line, ",%c,0,caller,/bin/app,%c,0,%" PRIu64 ",", 'a' + b,
				      'a' + a, stats.calls[a][b]);
			assert_contains(f->out, buffer_text(&line));
		}
	}
}

static void threads_that_share_stacks_have_their_own_trees(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main leaf", 1, .pid = 7);
	add_stack(f, "main leaf", 3, .pid = 8);
	save(f);
	assert_string_equal(run(f, "--tree", "--by=tid", "--format=csv", "-n"),
			    "8,/bin/app,main,0,0,0,0,0.0000,3,3000000,75.0000\n"
			    "8,/bin/app,leaf,0,1,3,3000000,75.0000,3,3000000,75.0000\n"
			    "7,/bin/app,main,0,0,0,0,0.0000,1,1000000,25.0000\n"
			    "7,/bin/app,leaf,0,1,1,1000000,25.0000,1,1000000,25.0000\n");
}

/* Each thread has more calls than one part of a tree holds. */
static void a_call_graph_adds_up_over_parts_threads_and_events(void **state)
{
	struct fixture *f = *state;
	for (uint32_t i = 0; i < 20000; i++) {
		char stack[32];
		snprintf(stack, sizeof(stack), "main a%" PRIu32 " b%" PRIu32 " leaf", i / 2 % 100,
			 i / 200);
		add_stack(f, stack, 1, .pid = 7 + i % 2,
			  .end = i % 10 ? STACK_WHOLE : STACK_NO_RULE);
	}
	add_stack(f, "main leaf", 3, .pid = 7, .event = "faults");
	save(f);

	assert_string_equal(
		run(f, "--inclusive", "--by=tid,symbol", "-n", "-i", "leaf,[truncated]"),
		"10000    50.0000  10000    50.0000  3        100.000  3        100.000  7        "
		"leaf\n"
		"10000    50.0000  10000    50.0000  0              0  0              0  8        "
		"leaf\n"
		"0              0  2000     10.0000  0              0  0              0  7        "
		"[truncated]\n");
	assert_contains(run(f, "-c", "--by=tid", "--format=csv", "-i", "main"),
			"cpu-clock,8,/bin/app,main,0,callee,/bin/app,a99,0,100,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(the_call_graph_has_opreports_layout),
		report_test(the_tree_and_the_totals_go_by_weight),
		report_test(the_inverted_tree_starts_from_the_leaves),
		report_test(inversion_reverses_every_stack),
		report_test(an_inlined_function_is_one_entry),
		report_test(incomplete_stacks_are_set_apart_and_explained),
		report_test(a_few_samples_in_an_exec_cause_no_warning),
		report_test(folded_stacks_keep_their_form),
		report_test(what_cannot_be_shown_is_refused),
		report_test(any_depth_is_fine),
		report_test(recursion_counts_a_sample_once),
		report_test(a_call_graph_adds_up_over_parts_threads_and_events),
		report_test(threads_that_share_stacks_have_their_own_trees),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
