// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the frames of a made-up Python 3.12, and puts them among made-up native frames. */
#include "collector/pipeline/interleave.h"
#include "libstack/runtimes/cpython/abi.h"
#include "libstack/runtimes/cpython/line_table.h"
#include "tests/unit/made_python.h"
#include "tests/unit/support.h"

/* Offsets into the memory. Its last page is the thread's stack. */
enum {
	INTERPRETER = 0x100,
	THREAD = 0x200,
	ROOT_CFRAME = 0x300,
	CODE_TYPE = 0x400,
	HEAP = 0x1000,
	MEMORY_BYTES = 0x40000,
	STACK = MEMORY_BYTES - 0x1000,
	NATIVE_FRAME_BYTES = 0x100,
	LOOP = 0x1010,
};

struct python {
	uint8_t bytes[MEMORY_BYTES];
	size_t used;
	size_t frame; /* the innermost so far, or 0 */
	size_t cframe;

	struct fake_memory fake;
	struct runtime_instance *instance;
	struct buffer captured;
	struct profile profile;
	struct interleaver interleaver;
	struct user_stack native;
	struct frame_list list;
	struct buffer text;
};

static void put(struct python *python, size_t offset, uint64_t value)
{
	memcpy(python->bytes + offset, &value, sizeof(value));
}

static void point(struct python *python, size_t offset, size_t target)
{
	put(python, offset, target ? PYTHON_BASE + target : 0);
}

static size_t allocate(struct python *python, size_t size)
{
	python->used += roundup(size, (size_t)16);
	assert_true(python->used < STACK);
	return python->used - roundup(size, (size_t)16);
}

static size_t make_string(struct python *python, const char *text)
{
	size_t string = allocate(python, 41 + strlen(text));
	put(python, string + 16, strlen(text));
	put(python, string + 32, 0x64); /* compact ASCII */
	memcpy(python->bytes + string + 40, text, strlen(text) + 1);
	return string;
}

/* Its first instruction is on line 10, and the second on line 12. */
static size_t make_code(struct python *python, const char *name)
{
	size_t code = allocate(python, 200);
	size_t table = allocate(python, 40);

	put(python, table + 16, 6);
	memcpy(python->bytes + table + 32, "\xd0\0\0\xe0\0", 6);
	point(python, code + 8, CODE_TYPE);
	put(python, code + 68, 10);
	point(python, code + 112, make_string(python, "f.py"));
	point(python, code + 128, make_string(python, name));
	point(python, code + 136, table);
	return code;
}

static void push(struct python *python, size_t frame)
{
	point(python, frame + 8, python->frame);
	point(python, python->cframe, frame);
	python->frame = frame;
}

static size_t call(struct python *python, size_t code)
{
	size_t frame = allocate(python, 72);
	point(python, frame, code);
	point(python, frame + 56, code + 194);
	push(python, frame);
	return frame;
}

/* A call of the native loop, in the native frame of that index. */
static void enter(struct python *python, size_t index)
{
	size_t cframe = STACK + index * NATIVE_FRAME_BYTES + 16;

	point(python, cframe + 8, python->cframe);
	point(python, THREAD + 56, cframe);
	python->cframe = cframe;
	python->bytes[cframe + 16 + 70] = 3; /* FRAME_OWNED_BY_CSTACK */
	push(python, cframe + 16);
}

static int set_up(void **state)
{
	struct python *python = *state = calloc(1, sizeof(*python));
	assert_non_null(python);

	python->used = HEAP;
	python->cframe = ROOT_CFRAME;
	point(python, 40, INTERPRETER);
	point(python, INTERPRETER + 72, THREAD);
	point(python, THREAD + 136, MEMORY_BYTES - 8);
	put(python, CODE_TYPE + 32, 192);
	python->fake =
		fake_memory_over((struct runtime_addr){ PYTHON_BASE }, python->bytes, MEMORY_BYTES);
	assert_ok(open_made_python(&python->fake, 0x030c05f0, &python->instance));
	assert_ok(profile_init(&python->profile));
	return 0;
}

static int tear_down(void **state)
{
	struct python *python = *state;

	python->instance->destroy(python->instance);
	buffer_deinit(&python->captured);
	buffer_deinit(&python->text);
	profile_deinit(&python->profile);
	interpreted_frames_deinit(&python->interleaver.frames);
	free(python);
	return 0;
}

static struct interpreted_stack *capture(struct python *python)
{
	const struct off_cpu_thread thread = { .stack_pointer = { PYTHON_BASE + STACK },
					       .stack = cursor_over(python->bytes + STACK,
								    MEMORY_BYTES - STACK) };

	buffer_clear(&python->captured);
	assert_ok(runtime_cpython.interpreter->read(python->instance, &python->fake.memory, &thread,
						    &python->captured));
	return (void *)python->captured.bytes.items;
}

/* Each letter is a frame, innermost first. L is in the loop, and c is a part of it with no name. */
static void make_native_stack(struct python *python, const char *letters)
{
	struct user_stack *native = &python->native;

	native->unwinder.state.stack = (struct stack_copy){ { PYTHON_BASE + STACK },
							    cursor_over(python->bytes + STACK, 1) };
	python->list.count = native->count = strlen(letters);
	for (size_t i = 0; letters[i]; i++) {
		struct profile_symbol symbol = { .size = 1 };
		struct profile_frame frame = { .address = { letters[i] == 'L' ? LOOP : 1 } };
		if (letters[i] != 'c')
			assert_ok(string_pool_add_bytes(&python->profile.strings, &letters[i], 1,
							&symbol.name));
		assert_ok(profile_define(&python->profile.symbols, &symbol, &frame.symbol));
		assert_ok(profile_define(&python->profile.frames, &frame, &python->list.frames[i]));
		native->frames[i] = (struct user_frame){
			.code = { .address = { frame.address.value },
				  .flags = i ? FRAME_CALLER : 0 },
			.position.stack_pointer = PYTHON_BASE + STACK + i * NATIVE_FRAME_BYTES,
		};
	}
}

/* Returns the names of the merged frames, with each interpreted one's line. */
static const char *merge(struct python *python, const char *letters, uint32_t end,
			 enum interleave_outcome expected)
{
	const struct profile *profile = &python->profile;
	const struct interleave_input input = { &python->profile, python->instance, 1,
						cursor_over(python->captured.bytes.items,
							    python->captured.bytes.count),
						&python->native };
	enum interleave_outcome outcome;

	make_native_stack(python, letters);
	assert_ok(interleave(&python->interleaver, &input, &python->list, &end, &outcome));
	assert_int_equal(outcome, expected);
	buffer_clear(&python->text);
	for (size_t i = 0; i < python->list.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[python->list.frames[i]];
		const char *name =
			profile_text(profile, profile->symbols.items[frame->symbol].name);
		buffer_printf(&python->text, "%s%s", i ? " " : "", *name ? name : "c");
		if (frame->source)
			buffer_printf(&python->text, ":%u",
				      profile->sources.items[frame->source].line);
	}
	return buffer_text(&python->text);
}

static void call_twice_through_c(struct python *python, size_t outer, size_t inner)
{
	enter(python, outer);
	call(python, make_code(python, "a"));
	call(python, make_code(python, "b"));
	enter(python, inner);
	call(python, make_code(python, "g"));
}

static void frames_are_placed_by_address_whatever_the_native_names(void **state)
{
	struct python *python = *state;

	call_twice_through_c(python, 3, 1);
	capture(python);
	assert_string_equal(merge(python, "xyzwm", STACK_WHOLE, INTERLEAVE_DONE),
			    "x y py::g:f.py:12 z w py::b:f.py:12 py::a:f.py:12 m");
}

static void frames_past_the_native_stack_are_kept_only_if_that_is_truncated(void **state)
{
	struct python *python = *state;

	call_twice_through_c(python, 9, 1);
	capture(python);
	assert_string_equal(merge(python, "xLz", STACK_COPY_ENDED, INTERLEAVE_DONE),
			    "x L py::g:f.py:12 z py::b:f.py:12 py::a:f.py:12");
	assert_string_equal(merge(python, "xLz", STACK_WHOLE, INTERLEAVE_INVALID), "x L z");
}

static void frames_without_anchors_pair_with_the_calls_of_the_loop(void **state)
{
	struct python *python = *state;

	enter(python, 1);
	call(python, make_code(python, "a"));
	call(python, make_code(python, "b"));
	struct interpreted_frame *frames = (void *)(capture(python) + 1);
	frames[0].anchor = frames[1].anchor = ANCHOR_UNKNOWN;

	assert_string_equal(merge(python, "cLxLm", STACK_WHOLE, INTERLEAVE_DONE),
			    "c L py::b:f.py:12 x L py::a:f.py:12 m");
	assert_string_equal(merge(python, "xcxLm", STACK_WHOLE, INTERLEAVE_DONE),
			    "x c py::b:f.py:12 x L py::a:f.py:12 m");
	assert_string_equal(merge(python, "LLxLm", STACK_WHOLE, INTERLEAVE_DONE),
			    "L L py::b:f.py:12 x L py::a:f.py:12 m");
	assert_string_equal(merge(python, "xLm", STACK_WHOLE, INTERLEAVE_INVALID), "x L m");
}

static void a_reused_address_gets_the_new_name(void **state)
{
	struct python *python = *state;
	size_t code = make_code(python, "old");
	char *name = memmem(python->bytes, MEMORY_BYTES, "old", 3);

	enter(python, 0);
	call(python, code);
	capture(python);
	assert_string_equal(merge(python, "Lm", STACK_WHOLE, INTERLEAVE_DONE),
			    "L py::old:f.py:12 m");
	memcpy(name, "new", sizeof("new"));
	capture(python);
	assert_string_equal(merge(python, "Lm", STACK_WHOLE, INTERLEAVE_DONE),
			    "L py::new:f.py:12 m");
	put(python, code + 128, 8);
	capture(python);
	assert_string_equal(merge(python, "Lm", STACK_WHOLE, INTERLEAVE_DONE),
			    "L py::[unknown]:0 m");
}

static void a_chain_that_is_being_changed_gives_no_frames(void **state)
{
	struct python *python = *state;

	call_twice_through_c(python, 3, 1);
	const size_t damaged[] = { python->frame, python->frame + 8, python->cframe + 8,
				   CODE_TYPE + 32 };
	for (size_t i = 0; i < ARRAY_COUNT(damaged); i++) {
		uint64_t original;
		memcpy(&original, python->bytes + damaged[i], sizeof(original));
		put(python, damaged[i], 0);
		assert_int_equal(capture(python)->status, INTERPRETED_INVALID);
		assert_string_equal(merge(python, "xLzLm", STACK_WHOLE, INTERLEAVE_INVALID),
				    "x L z L m");
		put(python, damaged[i], original);
	}
}

static void cycles_end_after_a_bounded_number_of_reads(void **state)
{
	struct python *python = *state;

	enter(python, 0);
	size_t frame = call(python, make_code(python, "a"));
	point(python, frame + 8, frame);
	point(python, THREAD + 8, THREAD);
	point(python, INTERPRETER, INTERPRETER);
	assert_int_equal(capture(python)->status, INTERPRETED_CUT);
	assert_true(python->fake.reads < 100);
	merge(python, "Lm", STACK_WHOLE, INTERLEAVE_DONE);
	assert_int_equal(python->list.count, STACK_MAX_FRAMES);
}

/* The states overlap, which saves memory and still gives each an id. */
static void only_the_newest_threads_are_searched(void **state)
{
	struct python *python = *state;
	size_t next = THREAD;

	enter(python, 0);
	call(python, make_code(python, "a"));
	for (size_t newer = 1; newer <= PYTHON_MAX_THREADS; newer++) {
		size_t thread = allocate(python, 16);
		point(python, thread + 8, next);
		next = thread;
	}

	point(python, INTERPRETER + 72, next);
	assert_int_equal(capture(python)->count, 0);
	point(python, INTERPRETER + 72, next - 16);
	assert_int_not_equal(capture(python)->count, 0);
}

static void long_names_are_cut_and_marked(void **state)
{
	struct python *python = *state;
	char name[PYTHON_MAX_TEXT_BYTES + 2] = "";

	memset(name, 'n', sizeof(name) - 1);
	enter(python, 0);
	call(python, make_code(python, name));
	capture(python);
	const char *merged = merge(python, "L", STACK_WHOLE, INTERLEAVE_DONE);
	assert_string_equal(merged + strlen("L py::") + PYTHON_MAX_TEXT_BYTES, "...:f.py:12");
}

static void lines_past_the_limit_of_a_table_are_unknown(void **state)
{
	struct python *python = *state;
	const size_t entries = PYTHON_MAX_LINE_TABLE_BYTES / 3 + 10;
	size_t code = make_code(python, "a");
	size_t table = allocate(python, 32 + 3 * entries);

	put(python, table + 16, 3 * entries);
	for (size_t i = 0; i < entries; i++)
		python->bytes[table + 32 + 3 * i] = 0xd8; /* one instruction, on the next line */
	point(python, code + 136, table);
	enter(python, 0);
	size_t frame = call(python, code);

	point(python, frame + 56, code + 192 + 2 * (size_t)20000);
	capture(python);
	assert_string_equal(merge(python, "L", STACK_WHOLE, INTERLEAVE_DONE), "L py::a:f.py:20011");
	point(python, frame + 56, code + 192 + 2 * (entries - 1));
	capture(python);
	assert_string_equal(merge(python, "L", STACK_WHOLE, INTERLEAVE_DONE), "L py::a:f.py:0");
}

static void a_stack_is_cut_when_its_functions_are_too_large(void **state)
{
	struct python *python = *state;
	size_t table = allocate(python, 32 + PYTHON_MAX_LINE_TABLE_BYTES);

	put(python, table + 16, PYTHON_MAX_LINE_TABLE_BYTES);
	enter(python, 0);
	for (size_t i = 0; i < 100; i++) {
		size_t code = make_code(python, "a");
		point(python, code + 136, table);
		call(python, code);
	}
	assert_int_equal(capture(python)->status, INTERPRETED_CUT);
	assert_true(python->captured.bytes.count <
		    PYTHON_MAX_STACK_TEXT_BYTES + 2 * PYTHON_MAX_LINE_TABLE_BYTES);
}

static uint32_t line_in(uint32_t minor, const char *table, size_t size, bool is_whole,
			uint16_t position)
{
	CLEANUP(interpreted_function_deinit)
	struct interpreted_function function = { .first_line = 10 };

	assert_ok(python_line_table_decode(
		(struct python_line_table){ minor, 10, cursor_over(table, size), is_whole },
		&function.lines));
	return interpreted_function_line(&function, position);
}

static void old_line_tables_have_steps_back_gaps_and_ends(void **state)
{
	(void)state;
	const char steps[] = "\x00\x01\x04\x7f\x00\x01\x02\xfe";
	const char ranges[] = "\x04\x01\x02\x80\x00\x7f\x02\xff";

	assert_int_equal(line_in(9, steps, 8, true, 1), 11);
	assert_int_equal(line_in(9, steps, 8, true, 2), 139);
	assert_int_equal(line_in(9, steps, 8, true, 500), 137);
	assert_int_equal(line_in(9, steps, 8, false, 500), 0);
	assert_int_equal(line_in(10, ranges, 8, true, 1), 11);
	assert_int_equal(line_in(10, ranges, 8, true, 2), 0);
	assert_int_equal(line_in(10, ranges, 8, true, 3), 137);
	assert_int_equal(line_in(10, ranges, 8, true, 4), 0);
	assert_int_equal(line_in(10, ranges, 8, true, POSITION_NOT_STARTED), 10);
}

static void the_table_of_functions_keeps_two_generations(void **state)
{
	(void)state;
	CLEANUP(function_table_deinit) struct function_table table = { 0 };
	uint64_t first_ids[3] = { 1 };

	for (uint64_t id = 1; table.generation < 2; id++) {
		struct interpreted_function function = { .id = id,
							 .name = strdup("f"),
							 .file = strdup("") };
		uint64_t before = table.generation;
		assert_ok(vector_reserve(&function.lines, 1000));
		assert_ok(function_table_add(&table, &function));
		if (table.generation != before)
			first_ids[table.generation] = id;
	}
	assert_true(table.previous.bytes < FUNCTION_GENERATION_BYTES + 64 * KIB);
	assert_null(function_table_find(&table, first_ids[0]));
	assert_non_null(function_table_find(&table, first_ids[1]));
	assert_false(function_table_is_current(&table, first_ids[1]));
	assert_true(function_table_is_current(&table, first_ids[2]));
}

#define python_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		python_test(frames_are_placed_by_address_whatever_the_native_names),
		python_test(frames_past_the_native_stack_are_kept_only_if_that_is_truncated),
		python_test(frames_without_anchors_pair_with_the_calls_of_the_loop),
		python_test(a_reused_address_gets_the_new_name),
		python_test(a_chain_that_is_being_changed_gives_no_frames),
		python_test(cycles_end_after_a_bounded_number_of_reads),
		python_test(only_the_newest_threads_are_searched),
		python_test(long_names_are_cut_and_marked),
		python_test(lines_past_the_limit_of_a_table_are_unknown),
		python_test(a_stack_is_cut_when_its_functions_are_too_large),
		cmocka_unit_test(old_line_tables_have_steps_back_gaps_and_ends),
		cmocka_unit_test(the_table_of_functions_keeps_two_generations),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
