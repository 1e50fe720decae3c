// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/line_table.h"

#include "libstack/runtimes/interpreted_stack.h"

enum {
	CODE_UNIT_BYTES = 2,
	NO_LINE_DELTA = -128, /* in Python 3.10 */
};

/*
 * The forms of an entry in a location table. Lower ones stay on the line, and have one more byte.
 */
enum location_form {
	FORM_ONE_LINE = 10, /* and the next two, which add 1 and 2 to the line */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NO_LOCATION = 15,
};

enum {
	ENTRY_START = 0x80,
	VARINT_MORE = 0x40,
	VARINT_BITS = 6,
};

static struct error *add_range(line_ranges *lines, uint32_t position, uint32_t line)
{
	if (line > INT32_MAX)
		line = 0;
	if (lines->count && lines->items[lines->count - 1].position == position)
		lines->count--;
	if (position >= POSITION_UNKNOWN ||
	    (lines->count && lines->items[lines->count - 1].line == line))
		return NULL;
	return vector_push(lines, (struct line_range){ position, line });
}

/* Up to 3.9: pairs of steps, in bytes and in lines, from one line's start to the next. */
static struct error *decode_lnotab(struct python_line_table table, line_ranges *lines)
{
	uint32_t offset = 0;
	uint32_t line = table.first_line;

	TRY(add_range(lines, 0, line));
	while (table.bytes.left >= 2) {
		offset += cursor_u8(&table.bytes);
		line = (uint32_t)((int64_t)line + (int8_t)cursor_u8(&table.bytes));
		TRY(add_range(lines, howmany(offset, CODE_UNIT_BYTES), line));
	}
	return table.is_whole ? NULL : add_range(lines, howmany(offset, CODE_UNIT_BYTES), 0);
}

/* 3.10: pairs of a range's size in bytes, and the step to its line. */
static struct error *decode_ranges(struct python_line_table table, line_ranges *lines)
{
	uint32_t offset = 0;
	uint32_t line = table.first_line;

	while (table.bytes.left >= 2) {
		uint8_t size = cursor_u8(&table.bytes);
		int8_t delta = (int8_t)cursor_u8(&table.bytes);
		line = (uint32_t)((int64_t)line + (delta == NO_LINE_DELTA ? 0 : delta));
		TRY(add_range(lines, offset / CODE_UNIT_BYTES, delta == NO_LINE_DELTA ? 0 : line));
		offset += size;
	}
	return add_range(lines, offset / CODE_UNIT_BYTES, 0);
}

/* The lowest bit is the sign. */
static uint32_t read_signed_varint(struct cursor *bytes)
{
	uint32_t value = 0;
	uint8_t byte = VARINT_MORE;

	for (unsigned shift = 0; byte & VARINT_MORE && shift < 32; shift += VARINT_BITS) {
		byte = cursor_u8(bytes);
		value |= (uint32_t)(byte & (VARINT_MORE - 1)) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11 on: entries whose first byte has their form and their number of instructions. */
static struct error *decode_locations(struct python_line_table table, line_ranges *lines)
{
	uint32_t position = 0;
	uint32_t line = table.first_line;

	while (table.bytes.left) {
		uint8_t first = cursor_u8(&table.bytes);
		if (!(first & ENTRY_START))
			continue; /* columns, or the line on which an expression ends */

		unsigned form = first >> 3 & 15;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += read_signed_varint(&table.bytes);
		else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_ONE_LINE;
		if (table.bytes.failed)
			break;
		TRY(add_range(lines, position, form == FORM_NO_LOCATION ? 0 : line));
		position += (first & 7U) + 1;
	}
	return add_range(lines, position, 0);
}

struct error *python_line_table_decode(struct python_line_table table, line_ranges *lines)
{
	if (table.minor <= 9)
		return decode_lnotab(table, lines);
	return table.minor == 10 ? decode_ranges(table, lines) : decode_locations(table, lines);
}
