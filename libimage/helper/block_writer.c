// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/helper/block_writer.h"

/*
 * A block may take hundreds of megabytes, so it is written twice: first without bytes, to measure
 * its parts, and then into memory of the right size.
 */
struct writer {
	uint8_t *bytes; /* NULL while measuring */
	struct block_header header;
	uint64_t sizes[IMAGE_PARTS];
};

void block_content_deinit(struct block_content *content)
{
	vector_deinit(&content->segments);
	vector_deinit(&content->section_names);
	functions_deinit(&content->names.functions);
	buffer_deinit(&content->names.ada_units);
	error_destroy(TAKE(content->names.problem));
	vector_deinit(&content->runtime_symbols.found);
	buffer_deinit(&content->unwind_table);
}

/* Returns the offset within the part. */
static uint32_t put(struct writer *writer, enum block_part part, const void *bytes, size_t size)
{
	uint64_t offset = writer->sizes[part];
	if (writer->bytes && size)
		memcpy(writer->bytes + writer->header.parts[part].offset + offset, bytes, size);
	writer->sizes[part] += size;
	return (uint32_t)offset;
}

static uint32_t put_string(struct writer *writer, const char *text)
{
	/* Many symbols can share one huge name, so do not go on measuring past the limit. */
	if (!text || writer->sizes[IMAGE_PART_STRINGS] > BLOCK_MAX_BYTES)
		return 0;
	return put(writer, IMAGE_PART_STRINGS, text, strlen(text) + 1);
}

static void put_name(struct writer *writer, enum block_part part, const char *name)
{
	uint32_t string = put_string(writer, name);
	put(writer, part, &string, sizeof(string));
}

/* Returns the group's position, or 0 for ordinary code. */
static uint32_t put_folded(struct writer *writer, struct folded_names folded)
{
	if (!folded.total)
		return 0;

	const struct block_folded_group group = {
		.first = (uint32_t)(writer->sizes[IMAGE_PART_FOLDED_NAMES] / sizeof(uint32_t)),
		.count = folded.count,
		.total = folded.total,
	};
	for (uint32_t i = 0; i < folded.count; i++)
		put_name(writer, IMAGE_PART_FOLDED_NAMES, folded.items[i]);
	return put(writer, IMAGE_PART_FOLDED_GROUPS, &group, sizeof(group)) /
		       (uint32_t)sizeof(group) +
	       1;
}

static void put_content(struct writer *writer, const struct block_content *content)
{
	const struct elf_names *names = &content->names;

	memset(writer->sizes, 0, sizeof(writer->sizes));
	put_string(writer, "");
	writer->header.debug_link = put_string(writer, content->debug_link);
	writer->header.ada_units = put_string(writer, (const char *)names->ada_units.bytes.items);
	if (names->lacks_debug_file) {
		writer->header.cause = CAUSE_NO_DEBUG_FILE;
	} else if (names->problem) {
		writer->header.cause = CAUSE_FILE_DAMAGED;
		writer->header.detail = put_string(writer, names->problem->message);
	}

	put(writer, IMAGE_PART_SEGMENTS, content->segments.items,
	    content->segments.count * sizeof(struct image_segment));
	FOR_EACH(name, &content->section_names)
		put_name(writer, IMAGE_PART_SECTION_NAMES, *name);
	put(writer, IMAGE_PART_RUNTIME_SYMBOLS, content->runtime_symbols.found.items,
	    content->runtime_symbols.found.count * sizeof(struct runtime_symbol));
	put(writer, IMAGE_PART_UNWIND_TABLE, content->unwind_table.bytes.items,
	    content->unwind_table.bytes.count);
	FOR_EACH(range, &names->functions.ranges) {
		struct block_function function = { .start = range->start,
						   .size = range->size,
						   .name = put_string(writer, range->name),
						   .outer = range->outer };
		function.folded = put_folded(writer, folded_find(&names->functions.folded, range));
		put(writer, IMAGE_PART_FUNCTIONS, &function, sizeof(function));
	}
}

struct error *block_write(const struct block_content *content, struct buffer *block)
{
	struct writer writer = { .header = content->header };
	put_content(&writer, content);

	uint64_t size = sizeof(writer.header);
	for (enum block_part part = 0; part < IMAGE_PARTS; part++) {
		writer.header.parts[part] =
			(struct block_extent){ (uint32_t)size, (uint32_t)writer.sizes[part] };
		size += roundup(writer.sizes[part], BLOCK_ALIGNMENT);
	}
	TRY_ALLOC(size <= BLOCK_MAX_BYTES);

	buffer_clear(block);
	writer.bytes = buffer_extend(block, (size_t)size);
	TRY_ALLOC(writer.bytes);
	memset(writer.bytes, 0, (size_t)size);
	put_content(&writer, content);
	memcpy(writer.bytes, &writer.header, sizeof(writer.header));
	return NULL;
}
