// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/definitions.h"

#include "libstack/runtimes/cpython/line_table.h"

/* Python keeps each byte of a path that is not UTF-8 as one of these surrogates. */
enum {
	FIRST_ESCAPED_BYTE = 0xdc80,
	LAST_ESCAPED_BYTE = 0xdcff,
};

struct text_view {
	struct cursor bytes;
	uint32_t unit_size;
	bool is_whole;
};

struct definition {
	uint64_t id;
	uint64_t address;
	uint32_t first_line;
	uint32_t minor;
	struct text_view name;
	struct text_view file;
	struct text_view line_table;
};

/* The collector runs in the user's locale, so the C library cannot be asked for UTF-8. */
static void put_character(struct buffer *out, uint32_t character)
{
	if (character >= FIRST_ESCAPED_BYTE && character <= LAST_ESCAPED_BYTE) {
		buffer_put_u8(out, (uint8_t)character);
	} else if (character < 0x80) {
		buffer_put_u8(out, character ? (uint8_t)character : '?');
	} else {
		unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
		buffer_put_u8(out, (uint8_t)(0xff80U >> more | character >> 6 * more));
		while (more--)
			buffer_put_u8(out, (uint8_t)(0x80 | (character >> 6 * more & 0x3f)));
	}
}

static void put_string(struct buffer *out, struct text_view text)
{
	while (text.unit_size && text.bytes.left >= text.unit_size) {
		uint32_t character = text.unit_size == 1   ? cursor_u8(&text.bytes)
				     : text.unit_size == 2 ? cursor_u16(&text.bytes)
							   : cursor_u32(&text.bytes);
		put_character(out, character);
	}
	if (!text.is_whole)
		buffer_put_text(out, "...");
}

static struct error *define(const struct definition *definition, struct function_table *table)
{
	if (function_table_is_current(table, definition->id))
		return NULL;

	AUTO_BUFFER struct buffer name = { 0 };
	buffer_put_text(&name, PYTHON_NAME_PREFIX);
	put_string(&name, definition->name);
	buffer_put_u8(&name, ':');
	size_t file_start = name.bytes.count;
	put_string(&name, definition->file);
	TRY(buffer_check(&name));

	CLEANUP(interpreted_function_deinit)
	struct interpreted_function function = {
		.id = definition->id,
		.address = { definition->address },
		.name = strdup(buffer_text(&name)),
		.file = strdup(buffer_text(&name) + file_start),
		.first_line = definition->first_line <= INT32_MAX ? definition->first_line : 0,
	};
	const struct python_line_table lines = { definition->minor, definition->first_line,
						 definition->line_table.bytes,
						 definition->line_table.is_whole };
	TRY_ALLOC(function.name && function.file);
	TRY(python_line_table_decode(lines, &function.lines));
	return function_table_add(table, &function);
}

static void pack_text(const struct python_text *text, struct cursor more, struct buffer *out)
{
	size_t held = MIN(text->size, sizeof(text->words));
	size_t added = MIN(text->size - held, more.left);

	buffer_put_u8(out, (uint8_t)text->unit_size);
	buffer_put_u8(out, text->unit_size && held + added == text->size);
	buffer_put_u32(out, (uint32_t)(held + added));
	buffer_put(out, text->words, held);
	if (added)
		buffer_put(out, more.at, added);
}

void python_function_pack(const struct python_function *function, const void *more_lines,
			  struct buffer *out)
{
	buffer_put_u64(out, function->id);
	buffer_put_u64(out, function->address);
	buffer_put_u32(out, function->first_line);
	buffer_put_u32(out, function->minor);
	pack_text(&function->name, (struct cursor){ 0 }, out);
	pack_text(&function->file, (struct cursor){ 0 }, out);
	pack_text(&function->line_table, cursor_over(more_lines, function->more_line_bytes), out);
}

static struct text_view unpack_text(struct cursor *packed)
{
	struct text_view text = { .unit_size = cursor_u8(packed) };

	text.is_whole = cursor_u8(packed);
	text.bytes = cursor_slice(packed, cursor_u32(packed));
	return text;
}

struct error *python_define_packed(struct cursor packed, struct function_table *table)
{
	while (packed.left) {
		struct definition definition = { .id = cursor_u64(&packed) };
		definition.address = cursor_u64(&packed);
		definition.first_line = cursor_u32(&packed);
		definition.minor = cursor_u32(&packed);
		definition.name = unpack_text(&packed);
		definition.file = unpack_text(&packed);
		definition.line_table = unpack_text(&packed);
		if (!packed.failed)
			TRY(define(&definition, table));
	}
	return NULL;
}

struct error *python_function_define(const struct python_function *function, const void *more_lines,
				     struct function_table *table)
{
	AUTO_BUFFER struct buffer packed = { 0 };

	if (function_table_is_current(table, function->id))
		return NULL;
	python_function_pack(function, more_lines, &packed);
	TRY(buffer_check(&packed));
	return python_define_packed(cursor_over(packed.bytes.items, packed.bytes.count), table);
}
