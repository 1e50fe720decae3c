// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/line_header.h"

#include <dwarf.h>

#include "libbase/text.h"

struct header_reader {
	struct cursor bytes;
	const struct debug_sections *sections;
	bool is_64bit; /* the 64-bit format */
};

struct header_field {
	const char *text;
	uint64_t number;
};

void line_header_deinit(struct line_header *header)
{
	vector_deinit(&header->directories.all);
	vector_deinit(&header->files.all);
	*header = (struct line_header){ 0 };
}

static uint64_t read_offset(struct header_reader *reader)
{
	return reader->is_64bit ? cursor_u64(&reader->bytes) : cursor_u32(&reader->bytes);
}

static const char *read_indirect_string(struct header_reader *reader, enum debug_section section)
{
	struct cursor strings = reader->sections->content[section];
	cursor_bytes(&strings, read_offset(reader));
	return cursor_string(&strings);
}

static struct header_field read_field(struct header_reader *reader, uint64_t form)
{
	struct cursor *bytes = &reader->bytes;
	struct header_field field = { .text = "" };
	switch (form) {
	case DW_FORM_string:
		field.text = cursor_string(bytes);
		break;
	case DW_FORM_line_strp:
		field.text = read_indirect_string(reader, SECTION_LINE_STR);
		break;
	case DW_FORM_strp:
		field.text = read_indirect_string(reader, SECTION_STR);
		break;
	case DW_FORM_udata:
		field.number = cursor_uleb(bytes);
		break;
	case DW_FORM_data1:
		field.number = cursor_u8(bytes);
		break;
	case DW_FORM_data2:
		field.number = cursor_u16(bytes);
		break;
	case DW_FORM_data4:
		field.number = cursor_u32(bytes);
		break;
	case DW_FORM_data8:
		field.number = cursor_u64(bytes);
		break;
	case DW_FORM_data16:
		cursor_bytes(bytes, 16);
		break;
	case DW_FORM_block:
		cursor_bytes(bytes, cursor_uleb(bytes));
		break;
	default:
		cursor_fail(bytes);
	}
	return field;
}

/* In DWARF 5, a directory or file list starts with the format of its entries. */
static struct error *read_described_list(struct header_reader *reader, struct line_files *list)
{
	unsigned field_count = cursor_u8(&reader->bytes);
	const struct cursor description = reader->bytes;
	for (unsigned i = 0; i < 2 * field_count; i++)
		cursor_uleb(&reader->bytes);

	uint64_t count = cursor_uleb(&reader->bytes);
	for (; count && field_count && !reader->bytes.failed; count--) {
		struct line_file file = { .name = "" };
		struct cursor fields = description;
		for (unsigned i = 0; i < field_count; i++) {
			uint64_t meaning = cursor_uleb(&fields);
			struct header_field field = read_field(reader, cursor_uleb(&fields));
			if (meaning == DW_LNCT_path)
				file.name = field.text;
			else if (meaning == DW_LNCT_directory_index)
				file.directory = field.number;
		}
		TRY(vector_push(&list->all, file));
	}
	return NULL;
}

/* Before DWARF 5, both lists count from 1. */
static struct error *read_fixed_lists(struct line_header *header, struct cursor *bytes,
				      const char *directory)
{
	struct line_file entry = { .name = directory ? directory : "" };
	do {
		TRY(vector_push(&header->directories.all, entry));
		entry.name = cursor_string(bytes);
	} while (*entry.name);

	for (;;) {
		TRY(vector_push(&header->files.all, entry));
		entry.name = cursor_string(bytes);
		if (!*entry.name)
			return NULL;
		entry.directory = cursor_uleb(bytes);
		cursor_uleb(bytes); /* the time */
		cursor_uleb(bytes); /* the size */
	}
}

static void read_parameters(struct line_header *header, struct cursor *bytes, uint16_t version)
{
	header->instruction_size = cursor_u8(bytes);
	if (version >= 4 && cursor_u8(bytes) > 1)
		cursor_fail(bytes); /* maximum_operations_per_instruction > 1 is VLIW */
	cursor_u8(bytes);	    /* default_is_stmt */
	header->line_base = (int8_t)cursor_u8(bytes);
	header->line_range = cursor_u8(bytes);
	header->opcode_base = cursor_u8(bytes);
	if (version < 2 || version > 5 || !header->line_range || !header->opcode_base)
		cursor_fail(bytes);
	else
		header->operand_counts = cursor_bytes(bytes, header->opcode_base - 1U);
}

struct error *line_header_read(struct line_header *header, struct line_origin origin)
{
	struct header_reader reader = { origin.sections->content[SECTION_LINE], origin.sections,
					false };
	struct cursor *bytes = &reader.bytes;
	cursor_bytes(bytes, origin.offset);
	uint32_t length = cursor_u32(bytes);
	reader.is_64bit = length == UINT32_MAX;
	*bytes = cursor_slice(bytes, reader.is_64bit ? cursor_u64(bytes) : length);

	uint16_t version = cursor_u16(bytes);
	if (version >= 5)
		cursor_u16(bytes); /* address_size and segment_selector_size */
	struct cursor rest = cursor_slice(bytes, read_offset(&reader));
	header->program = *bytes;
	*bytes = rest;

	read_parameters(header, bytes, version);
	if (version >= 5) {
		TRY(read_described_list(&reader, &header->directories));
		TRY(read_described_list(&reader, &header->files));
	} else {
		TRY(read_fixed_lists(header, bytes, origin.directory));
	}
	if (bytes->failed)
		line_header_deinit(header);
	return NULL;
}

/* ".." stays, since a symbolic link may come before it. */
static void descend(struct buffer *path, const char *part)
{
	if (*part == '/')
		buffer_clear(path);
	if (path->bytes.count) {
		while (text_starts_with(part, "./"))
			part += 2;
		if (!*part || strcmp(part, ".") == 0)
			return;
		if (path->bytes.items[path->bytes.count - 1] != '/')
			buffer_put_u8(path, '/');
	}
	buffer_put_text(path, part);
}

static struct error *join_path(const struct line_files *directories, struct line_file *file,
			       struct string_pool *paths)
{
	AUTO_BUFFER struct buffer path = { 0 };
	if (*file->name && file->directory < directories->all.count) {
		if (file->directory)
			descend(&path, directories->all.items[0].name);
		descend(&path, directories->all.items[file->directory].name);
	}
	descend(&path, file->name);

	string_id id;
	TRY(string_pool_add(paths, buffer_text(&path), &id));
	file->path = string_pool_text(paths, id);
	return buffer_check(&path);
}

struct error *line_header_path(struct line_header *header, uint64_t number,
			       struct string_pool *paths, const char **path)
{
	*path = "";
	if (number >= header->files.all.count)
		return NULL;
	struct line_file *file = &header->files.all.items[number];
	if (!file->path)
		TRY(join_path(&header->directories, file, paths));
	*path = file->path;
	return NULL;
}
