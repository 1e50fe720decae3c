// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "tests/unit/support.h"

static void numbers_of_every_width_come_back(void **state)
{
	(void)state;
	uint64_t seed = 2;
	for (unsigned step = 0; step < 6400; step++) {
		uint64_t value = random_next(&seed) >> step % 64;
		AUTO_BUFFER struct buffer out = { 0 };
		buffer_put_u8(&out, (uint8_t)value);
		buffer_put_u16(&out, (uint16_t)value);
		buffer_put_u32(&out, (uint32_t)value);
		buffer_put_u64(&out, value);
		buffer_put_uleb(&out, value);
		buffer_put_sleb(&out, (int64_t)value);
		buffer_put_sleb(&out, (int64_t)~value);

		struct cursor in = cursor_over(out.bytes.items, out.bytes.count);
		assert_int_equal(cursor_u8(&in), (uint8_t)value);
		assert_int_equal(cursor_u16(&in), (uint16_t)value);
		assert_int_equal(cursor_u32(&in), (uint32_t)value);
		assert_int_equal(cursor_u64(&in), value);
		assert_int_equal(cursor_uleb(&in), value);
		assert_int_equal(cursor_sleb(&in), value);
		assert_int_equal(cursor_sleb(&in), ~value);
		assert_false(in.failed || in.left);
	}
}

static void encodings_are_the_standard_ones(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer out = { 0 };
	buffer_put_u32(&out, 0x04030201);
	buffer_put_uleb(&out, 12857);
	buffer_put_sleb(&out, -129);
	buffer_put_sleb(&out, 64);
	assert_int_equal(out.bytes.count, 10);
	assert_memory_equal(out.bytes.items, "\x01\x02\x03\x04\xb9\x64\xff\x7e\xc0\x00", 10);
}

static void reading_past_the_end_gives_zeroes_and_fails(void **state)
{
	(void)state;
	struct cursor in = cursor_over("\x01\x02\x03", 3);
	assert_int_equal(cursor_u32(&in), 0);
	assert_int_equal(cursor_u8(&in), 0);
	assert_true(in.failed);

	in = cursor_over("\xff\xff", 2);
	assert_int_equal(cursor_sleb(&in), 0);
	assert_true(in.failed);

	in = cursor_over("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);
	assert_int_equal(cursor_uleb(&in), 0);
	assert_true(in.failed);

	in = cursor_over("ab\0cd", 5);
	assert_string_equal(cursor_string(&in), "ab");
	assert_string_equal(cursor_string(&in), "");
	assert_true(in.failed);
}

static void a_slice_is_confined(void **state)
{
	(void)state;
	struct cursor in = cursor_over("abcd", 4);
	struct cursor slice = cursor_slice(&in, 1);
	assert_int_equal(cursor_u16(&slice), 0);
	assert_int_equal(cursor_u8(&in), 'b');
	assert_true(cursor_slice(&in, UINT64_MAX).failed);
}

static void formatted_text_may_have_any_length(void **state)
{
	(void)state;
	for (int width = 250; width < 262; width++) {
		AUTO_BUFFER struct buffer out = { 0 };
		buffer_printf(&out, "%*s", width, "x");
		buffer_put_text(&out, "y");
		assert_string_equal(buffer_text(&out) + width - 1, "xy");
	}
}

static void a_failed_buffer_stays_failed(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer out = { 0 };
	buffer_put_text(&out, "half");
	assert_null(buffer_extend(&out, SIZE_MAX));
	buffer_put_text(&out, "more");
	assert_string_equal(buffer_text(&out), "");
	assert_fails(buffer_check(&out), "out of memory");
}

static void the_text_of_a_checked_buffer_needs_no_memory(void **state)
{
	AUTO_BUFFER struct buffer out = { 0 };

	(void)state;
	for (size_t length = 1; length < 300; length++) {
		if (length % 3)
			buffer_put_u8(&out, 'x');
		else
			buffer_put_text(&out, "x");
		size_t capacity = out.bytes.raw.capacity;
		assert_int_equal(strlen(buffer_text(&out)), length);
		assert_int_equal(out.bytes.raw.capacity, capacity);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_text_of_a_checked_buffer_needs_no_memory),
		cmocka_unit_test(numbers_of_every_width_come_back),
		cmocka_unit_test(encodings_are_the_standard_ones),
		cmocka_unit_test(reading_past_the_end_gives_zeroes_and_fails),
		cmocka_unit_test(a_slice_is_confined),
		cmocka_unit_test(formatted_text_may_have_any_length),
		cmocka_unit_test(a_failed_buffer_stays_failed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
