// SPDX-License-Identifier: GPL-3.0-or-later
/* `export --format=firefox`, on made-up sessions. */
#include <jansson.h>
#include <libdeflate.h>

#include "libbase/clock.h"
#include "tests/unit/report/fixture.h"

#define NOON (UINT64_C(1798200000) * SECOND)
#define BOOT (900 * SECOND)
#define LINKED .link = { BOOT, NOON }, .pid = 7
#define AT(milliseconds) .time = BOOT + (milliseconds)*MILLISECOND, LINKED
#define RUNNING .state = STATE_RUNNING
#define BLOCKED .state = STATE_BLOCKED

#define MAX_TEXT_BYTES (64 * MIB)

struct exported {
	json_t *root;
	struct buffer text;
};

static void exported_deinit(struct exported *exported)
{
	json_decref(exported->root);
	buffer_deinit(&exported->text);
}

#define EXPORT(name, f, ...)               \
	CLEANUP(exported_deinit)           \
	struct exported name = run_export( \
		f, (const char *[]){ "export", "--format=firefox", ##__VA_ARGS__, NULL })

static struct exported run_export(struct fixture *f, const char **argv)
{
	run_report(f, argv);
	assert_int_equal(f->status, 0);

	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	AUTO_FREE char *text = malloc(MAX_TEXT_BYTES);
	size_t size;
	assert_int_equal(libdeflate_gzip_decompress(decompressor, f->out, f->out_bytes.bytes.count,
						    text, MAX_TEXT_BYTES, &size),
			 LIBDEFLATE_SUCCESS);
	libdeflate_free_decompressor(decompressor);

	struct exported exported = { .root = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL) };
	assert_non_null(exported.root);
	return exported;
}

static json_t *cell(const json_t *table, const char *column, size_t row)
{
	const json_t *values = json_object_get(table, column);
	assert_int_equal(json_array_size(values),
			 json_integer_value(json_object_get(table, "length")));
	assert_non_null(json_array_get(values, row));
	return json_array_get(values, row);
}

static json_t *shared(const struct exported *exported, const char *name)
{
	return json_object_get(json_object_get(exported->root, "shared"), name);
}

/* Follows a reference into one of the shared tables. */
static json_t *follow(const struct exported *exported, const json_t *row, const char *table,
		      const char *column)
{
	assert_true(json_is_integer(row));
	return cell(shared(exported, table), column, (size_t)json_integer_value(row));
}

static const char *string_at(const struct exported *exported, const json_t *index)
{
	return json_string_value(
		json_array_get(shared(exported, "stringArray"), (size_t)json_integer_value(index)));
}

static json_t *meta(const struct exported *exported, const char *key)
{
	return json_object_get(json_object_get(exported->root, "meta"), key);
}

static json_t *thread_member(const struct exported *exported, size_t thread, const char *key)
{
	return json_object_get(json_array_get(json_object_get(exported->root, "threads"), thread),
			       key);
}

/* As in struct made_hits: " main work+inlined". */
static void put_stack(struct exported *exported, const json_t *stack) // NOLINT(misc-no-recursion)
{
	if (json_is_null(stack))
		return;
	put_stack(exported, follow(exported, stack, "stackTable", "prefix"));

	const json_t *frame = follow(exported, stack, "stackTable", "frame");
	const json_t *function = follow(exported, frame, "frameTable", "func");
	bool is_inlined = json_integer_value(follow(exported, frame, "frameTable", "inlineDepth"));
	buffer_printf(&exported->text, "%c%s", is_inlined ? '+' : ' ',
		      string_at(exported, follow(exported, function, "funcTable", "name")));
}

static const char *category_of(const struct exported *exported, const json_t *stack)
{
	const json_t *frame = follow(exported, stack, "stackTable", "frame");
	json_int_t index = json_integer_value(follow(exported, frame, "frameTable", "category"));
	return json_string_value(json_object_get(
		json_array_get(meta(exported, "categories"), (size_t)index), "name"));
}

/* A line for each sample: its time, weight, stack and category. */
static const char *samples(struct exported *exported, size_t thread)
{
	const json_t *table = thread_member(exported, thread, "samples");

	buffer_clear(&exported->text);
	for (size_t i = 0; i < json_array_size(json_object_get(table, "stack")); i++) {
		const json_t *stack = cell(table, "stack", i);
		buffer_printf(&exported->text, "%g %g", json_number_value(cell(table, "time", i)),
			      json_number_value(cell(table, "weight", i)));
		put_stack(exported, stack);
		if (!json_is_null(stack))
			buffer_printf(&exported->text, " (%s)", category_of(exported, stack));
		buffer_put_u8(&exported->text, '\n');
	}
	return buffer_text(&exported->text);
}

/* A line for each thread, in which a star marks a main thread. */
static const char *threads(struct exported *exported)
{
	buffer_clear(&exported->text);
	for (size_t i = 0; thread_member(exported, i, "pid"); i++)
		buffer_printf(&exported->text, "%s %s: %d%s %s\n",
			      json_string_value(thread_member(exported, i, "pid")),
			      json_string_value(thread_member(exported, i, "processName")),
			      (int)json_integer_value(thread_member(exported, i, "tid")),
			      json_is_true(thread_member(exported, i, "isMainThread")) ? "*" : "",
			      json_string_value(thread_member(exported, i, "name")));
	return buffer_text(&exported->text);
}

static void assert_member(const json_t *object, const char *key, const char *expected)
{
	AUTO_FREE char *text =
		json_dumps(json_object_get(object, key), JSON_COMPACT | JSON_ENCODE_ANY);
	assert_non_null(text);
	assert_string_equal(text, expected);
}

static void a_trace_has_times_states_and_waits(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main work+inlined", 1, AT(250), RUNNING);
	add_stack(f, "main work", 3, AT(253), BLOCKED);
	add_stack(f, "main work", 1, AT(254), .state = STATE_PREEMPTED);
	add_stack(f, "work", 1, AT(300), RUNNING, .end = STACK_NO_RULE);
	save(f);

	EXPORT(profile, f);
	assert_string_equal(samples(&profile, 0), "0 1 main work+inlined (JIT)\n"
						  "1 1 main work (Blocked)\n"
						  "2 1 main work (Blocked)\n"
						  "3 1 main work (Blocked)\n"
						  "4 1 main work (Preempted)\n"
						  "5 0\n"
						  "50 1 [truncated] work (JIT)\n");
	assert_member(thread_member(&profile, 0, "samples"), "weightType", "\"tracing-ms\"");
	assert_member(thread_member(&profile, 0, "samples"), "threadCPUDelta",
		      "[1000000,0,0,0,0,0,1000000]");
	assert_int_equal(json_integer_value(meta(&profile, "startTime")), NOON / MILLISECOND + 250);

	const json_t *markers = thread_member(&profile, 0, "markers");
	assert_string_equal(string_at(&profile, cell(markers, "name", 0)), "Blocked");
	assert_member(markers, "startTime", "[0]");
	assert_member(markers, "endTime", "[3]");
}

static void counts_share_their_second(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "a", 2, LINKED, RUNNING, .second = 2);
	add_stack(f, "b", 3, LINKED, BLOCKED, .second = 2);
	add_stack(f, "a", 1, LINKED, RUNNING, .second = 9);
	save(f);

	EXPORT(whole, f);
	assert_string_equal(samples(&whole, 0),
			    "0 1 a (JIT)\n200 1 b (Blocked)\n400 1 b (Blocked)\n"
			    "600 1 a (JIT)\n800 1 b (Blocked)\n1000 0\n"
			    "7000 1 a (JIT)\n8000 0\n");
	assert_member(thread_member(&whole, 0, "samples"), "threadCPUDelta",
		      "[0,1000000,0,0,1000000,0,0,1000000]");
	assert_member(thread_member(&whole, 0, "markers"), "length", "0");
	assert_int_equal(json_integer_value(meta(&whole, "startTime")), NOON / MILLISECOND + 2000);
	assert_contains(f->err, "record with --trace for exact times");

	EXPORT(late, f, "--time=+5-");
	assert_string_equal(samples(&late, 0), "0 1 a (JIT)\n1000 0\n");
	assert_int_equal(json_integer_value(meta(&late, "startTime")), NOON / MILLISECOND + 9000);
}

static void each_kind_of_time_has_its_own_track(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main same", 1, AT(1500));
	add_stack(f, "main same", 1, LINKED);
	add_stack(f, "main same", 2, .pid = 7);
	save(f);

	EXPORT(profile, f);
	assert_string_equal(threads(&profile), "7 app: 7* app\n"
					       "7 app: 7 app (by the second)\n"
					       "7 app: 7 app (no times)\n");
	assert_string_equal(samples(&profile, 0), "1500 1 main same (JIT)\n");
	assert_string_equal(samples(&profile, 1), "0 1 main same (JIT)\n1000 0\n");
	assert_string_equal(samples(&profile, 2), "0 1 main same (JIT)\n0 1 main same (JIT)\n");
	assert_contains(f->err, "samples that have no time are all at the start");
}

static void filters_apply_to_a_trace_beside_counts(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main kept", 1, AT(0));
	add_stack(f, "main dropped", 1, AT(1));
	add_stack(f, "main kept", 1, AT(2));
	add_stack(f, "main kept", 4, LINKED);
	save(f);

	EXPORT(focused, f, "--focus=kept", "--hide-frames=kept,dropped");
	assert_string_equal(samples(&focused, 0), "0 1 main (JIT)\n2 1 main (JIT)\n");
	assert_string_equal(samples(&focused, 1), "0 1 main (JIT)\n250 1 main (JIT)\n"
						  "500 1 main (JIT)\n750 1 main (JIT)\n1000 0\n");

	EXPORT(cut, f, "--exclude-symbols=dropped", "--time=+0.001-+0.1");
	assert_string_equal(threads(&cut), "7 app: 7* app\n");
	assert_string_equal(samples(&cut, 0), "1 1 main kept (JIT)\n");
	assert_int_equal(json_integer_value(meta(&cut, "startTime")), NOON / MILLISECOND + 1);
}

static void threads_are_grouped_by_pid_and_program(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "f", 1, .pid = 9, .comm = "sh", .application = "/bin/sh");
	add_stack(f, "f", 1, .pid = 9, .tid = 10, .comm = "worker");
	add_stack(f, "f", 1, .pid = 9);
	add_stack(f, "f", 1, .pid = 8, .comm = "");
	save(f);

	EXPORT(profile, f);
	assert_string_equal(threads(&profile), "8 app: 8* [unknown]\n"
					       "9 sh: 9* sh\n"
					       "9.1 app: 9* app\n"
					       "9.1 app: 10 worker\n");
}

static void machines_are_lined_up_by_the_wall_clock(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "a", 1, AT(100));
	add_stack(f, "b", 1, .time = 6 * SECOND, .link = { 5 * SECOND, NOON + SECOND }, .pid = 8);
	save(f);

	EXPORT(profile, f);
	assert_string_equal(samples(&profile, 0), "0 1 a (JIT)\n");
	assert_string_equal(samples(&profile, 1), "1900 1 b (JIT)\n");
}

static void other_events_are_weighted_by_their_periods(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "heavy", 1, AT(0), .event = "instructions", .period = 700);
	add_stack(f, "light", 1, AT(1), .event = "instructions", .period = 100);
	add_stack(f, "wait", 1, AT(2), BLOCKED, .period = 2500);
	save(f);

	EXPORT(profile, f);
	assert_string_equal(threads(&profile), "7 app: 7* app (instructions)\n"
					       "7 app: 7 app (wall-clock)\n");
	assert_string_equal(samples(&profile, 0), "0 1.75 heavy (JIT)\n1 0.25 light (JIT)\n");
	assert_null(json_object_get(thread_member(&profile, 0, "samples"), "threadCPUDelta"));
	assert_string_equal(samples(&profile, 1), "2 0.0025 wait (Blocked)\n");
}

static void frames_have_categories_libraries_and_lines(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "user", 1, .start = 0x1100, .address = 0x1104,
	    .build_id = "000102030405060708090a0b0c0d0e0f10111213");
	add(f, "[kernel]", "kernel", 1, .kind = IMAGE_KERNEL, .start = 0xffffffff81000000);
	add(f, NULL, NULL, 1, .address = 0x99);
	save(f);

	EXPORT(flat, f);
	assert_string_equal(samples(&flat, 0),
			    "0 1 user (User)\n0 1 [unknown] (Other)\n0 1 kernel (Kernel)\n");
	assert_member(shared(&flat, "frameTable"), "address", "[4356,-1,-1]");
	assert_member(shared(&flat, "funcTable"), "resource", "[0,1,-1]");
	const json_t *library = json_array_get(json_object_get(flat.root, "libs"), 0);
	assert_member(library, "path", "\"/bin/app\"");
	assert_member(library, "breakpadId", "\"030201000504070608090A0B0C0D0E0F0\"");

	add_stack(f, "py::f:x.py#12", 1, .pid = 7);
	save_as(f, "python", true);
	EXPORT(python, f, "session:python");
	assert_string_equal(samples(&python, 0), "0 1 py::f:x.py (Interpreted)\n");
	assert_member(shared(&python, "frameTable"), "line", "[12]");
	assert_member(shared(&python, "funcTable"), "isJS", "[true]");
	assert_string_equal(string_at(&python, cell(shared(&python, "sources"), "filename", 0)),
			    "x.py");
}

static void a_very_long_wait_is_grouped_and_keeps_its_time(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "wait", 1000001, AT(1000001), BLOCKED);
	add_stack(f, "other", 1, AT(0), RUNNING, .tid = 8);
	save(f);

	EXPORT(profile, f);
	const json_t *weights = json_object_get(thread_member(&profile, 0, "samples"), "weight");
	json_int_t total = 0;
	for (size_t i = 0; i < json_array_size(weights); i++)
		total += json_integer_value(json_array_get(weights, i));
	assert_int_equal(total, 1000001);
	assert_int_equal(json_array_size(weights), 500001);
	assert_contains(f->err, "select one thread at a time");
}

static void an_empty_session_has_one_empty_thread(void **state)
{
	struct fixture *f = *state;
	save(f);

	EXPORT(profile, f);
	assert_member(thread_member(&profile, 0, "samples"), "length", "0");
	assert_contains(f->err, "no samples");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(a_trace_has_times_states_and_waits),
		report_test(counts_share_their_second),
		report_test(each_kind_of_time_has_its_own_track),
		report_test(filters_apply_to_a_trace_beside_counts),
		report_test(threads_are_grouped_by_pid_and_program),
		report_test(machines_are_lined_up_by_the_wall_clock),
		report_test(other_events_are_weighted_by_their_periods),
		report_test(frames_have_categories_libraries_and_lines),
		report_test(a_very_long_wait_is_grouped_and_keeps_its_time),
		report_test(an_empty_session_has_one_empty_thread),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
