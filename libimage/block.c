// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/block.h"

#include <stdatomic.h>

#define MAX_DETAIL_BYTES (4 * KIB)

struct block {
	atomic_size_t references;
	struct block_header *header; /* the start of the bytes */
	size_t size;
	const char **folded_names;
	struct start_index function_index;
	struct unwind_table unwind_table;
};

static const size_t item_sizes[IMAGE_PARTS] = {
	[IMAGE_PART_SEGMENTS] = sizeof(struct image_segment),
	[IMAGE_PART_SECTION_NAMES] = sizeof(uint32_t),
	[IMAGE_PART_FUNCTIONS] = sizeof(struct block_function),
	[IMAGE_PART_FOLDED_GROUPS] = sizeof(struct block_folded_group),
	[IMAGE_PART_FOLDED_NAMES] = sizeof(uint32_t),
	[IMAGE_PART_RUNTIME_SYMBOLS] = sizeof(struct runtime_symbol),
	[IMAGE_PART_UNWIND_TABLE] = 1,
	[IMAGE_PART_STRINGS] = 1,
};

static const void *items_of(const struct block *block, enum block_part part)
{
	return (const char *)block->header + block->header->parts[part].offset;
}

static size_t count_of(const struct block *block, enum block_part part)
{
	return block->header->parts[part].size / item_sizes[part];
}

static struct sorted_items functions_of(const struct block *block)
{
	return (struct sorted_items){ items_of(block, IMAGE_PART_FUNCTIONS),
				      count_of(block, IMAGE_PART_FUNCTIONS),
				      sizeof(struct block_function) };
}

static const char *string_at(const struct block *block, uint32_t string)
{
	return string ? (const char *)items_of(block, IMAGE_PART_STRINGS) + string : NULL;
}

static bool is_string(const struct block *block, uint32_t string)
{
	return string < count_of(block, IMAGE_PART_STRINGS);
}

static bool layout_is_valid(const struct block *block)
{
	if (block->size < sizeof(*block->header))
		return false;
	for (enum block_part part = 0; part < IMAGE_PARTS; part++) {
		struct block_extent extent = block->header->parts[part];
		if (extent.offset % BLOCK_ALIGNMENT || extent.size % item_sizes[part] ||
		    (uint64_t)extent.offset + extent.size > block->size)
			return false;
	}

	/* With a final NUL, a string at any valid offset is terminated. */
	const char *strings = items_of(block, IMAGE_PART_STRINGS);
	size_t size = count_of(block, IMAGE_PART_STRINGS);
	return size && !strings[size - 1];
}

static bool identity_is_valid(const struct image_identity *identity)
{
	const struct build_id *id = &identity->build_id;
	for (uint64_t i = id->size; i < sizeof(id->bytes); i++) {
		if (id->bytes[i])
			return false;
	}
	return id->size <= sizeof(id->bytes) && !identity->padding;
}

static bool header_is_valid(const struct block *block)
{
	const struct block_header *header = block->header;
	if (!identity_is_valid(&header->identity) || header->machine > UINT16_MAX ||
	    count_of(block, IMAGE_PART_SEGMENTS) > UINT16_MAX ||
	    count_of(block, IMAGE_PART_SECTION_NAMES) > UINT16_MAX ||
	    count_of(block, IMAGE_PART_RUNTIME_SYMBOLS) > MAX_RUNTIME_SYMBOLS ||
	    !is_string(block, header->debug_link) || !is_string(block, header->detail) ||
	    !is_string(block, header->ada_units))
		return false;

	/* The collector puts the link's name into paths that it opens. */
	const char *link = block_debug_link(block);
	const char *detail = string_at(block, header->detail);
	if ((link && strchr(link, '/')) || (detail && strlen(detail) > MAX_DETAIL_BYTES))
		return false;

	if (header->cause == CAUSE_FILE_DAMAGED)
		return detail && *detail;
	return (header->cause == CAUSE_NONE || header->cause == CAUSE_NO_DEBUG_FILE) && !detail &&
	       count_of(block, IMAGE_PART_SEGMENTS);
}

static bool functions_are_valid(const struct block *block)
{
	const struct block_function *functions = items_of(block, IMAGE_PART_FUNCTIONS);
	size_t count = count_of(block, IMAGE_PART_FUNCTIONS);
	size_t groups = count_of(block, IMAGE_PART_FOLDED_GROUPS);

	for (size_t i = 0; i < count; i++) {
		const struct block_function *function = &functions[i];
		/* `outer` must lead backwards, or a look-up might never end. */
		if (!function->size || function->size > UINT64_MAX - function->start.value ||
		    !is_string(block, function->name) || function->outer > i ||
		    function->folded > groups ||
		    (i && functions[i - 1].start.value > function->start.value))
			return false;
	}
	return true;
}

static bool names_are_valid(const struct block *block, enum block_part part)
{
	const uint32_t *names = items_of(block, part);
	for (size_t i = 0; i < count_of(block, part); i++) {
		if (!names[i] || !is_string(block, names[i]))
			return false;
	}
	return true;
}

static bool folded_groups_are_valid(const struct block *block)
{
	size_t name_count = count_of(block, IMAGE_PART_FOLDED_NAMES);
	const struct block_folded_group *groups = items_of(block, IMAGE_PART_FOLDED_GROUPS);
	for (size_t i = 0; i < count_of(block, IMAGE_PART_FOLDED_GROUPS); i++) {
		if (groups[i].count > FOLDED_MAX_NAMES || groups[i].count > groups[i].total ||
		    (uint64_t)groups[i].first + groups[i].count > name_count)
			return false;
	}
	return true;
}

static bool open_unwind_table(struct block *block)
{
	struct cursor bytes = cursor_over(items_of(block, IMAGE_PART_UNWIND_TABLE),
					  count_of(block, IMAGE_PART_UNWIND_TABLE));
	return !bytes.left || unwind_table_open(&block->unwind_table, bytes);
}

static struct error *validate(struct block *block)
{
	if (!layout_is_valid(block) || !header_is_valid(block) || !functions_are_valid(block) ||
	    !names_are_valid(block, IMAGE_PART_SECTION_NAMES) ||
	    !names_are_valid(block, IMAGE_PART_FOLDED_NAMES) || !folded_groups_are_valid(block) ||
	    !open_unwind_table(block))
		return error_new("its parser gave an invalid answer");

	const uint32_t *names = items_of(block, IMAGE_PART_FOLDED_NAMES);
	size_t count = count_of(block, IMAGE_PART_FOLDED_NAMES);
	block->folded_names = calloc(count + 1, sizeof(*block->folded_names));
	TRY_ALLOC(block->folded_names);
	for (size_t i = 0; i < count; i++)
		block->folded_names[i] = string_at(block, names[i]);
	TRY(start_index_init(&block->function_index, functions_of(block)));
	return unwind_table_index(&block->unwind_table);
}

struct error *block_create(void *bytes, size_t size, struct block **result)
{
	struct block *block = malloc(sizeof(*block));
	if (!block) {
		free(bytes);
		return error_no_memory();
	}
	*block = (struct block){ .references = 1, .header = bytes, .size = size };

	struct error *err = validate(block);
	if (err)
		block_unref(block);
	else
		*result = block;
	return err;
}

struct block *block_ref(struct block *block)
{
	atomic_fetch_add(&block->references, 1);
	return block;
}

void block_unref(struct block *block)
{
	if (!block || atomic_fetch_sub(&block->references, 1) > 1)
		return;
	start_index_deinit(&block->function_index);
	unwind_table_drop_index(&block->unwind_table);
	free(block->folded_names);
	free(block->header);
	free(block);
}

bool block_is_shared(const struct block *block)
{
	return block->references > 1;
}

const struct block_header *block_header(const struct block *block)
{
	return block->header;
}

const struct image_segment *block_segments(const struct block *block, size_t *count)
{
	*count = count_of(block, IMAGE_PART_SEGMENTS);
	return items_of(block, IMAGE_PART_SEGMENTS);
}

const struct unwind_table *block_unwind_table(const struct block *block)
{
	return &block->unwind_table;
}

struct runtime_symbols block_runtime_symbols(const struct block *block)
{
	return (struct runtime_symbols){ items_of(block, IMAGE_PART_RUNTIME_SYMBOLS),
					 count_of(block, IMAGE_PART_RUNTIME_SYMBOLS) };
}

bool block_has_section(const struct block *block, const char *name)
{
	const uint32_t *names = items_of(block, IMAGE_PART_SECTION_NAMES);
	for (size_t i = 0; i < count_of(block, IMAGE_PART_SECTION_NAMES); i++) {
		if (strcmp(string_at(block, names[i]), name) == 0)
			return true;
	}
	return false;
}

struct cause block_cause(const struct block *block)
{
	return (struct cause){ block->header->cause, string_at(block, block->header->detail) };
}

const char *block_ada_units(const struct block *block)
{
	return string_at(block, block->header->ada_units);
}

const char *block_debug_link(const struct block *block)
{
	return string_at(block, block->header->debug_link);
}

static struct image_function describe(const struct block *block,
				      const struct block_function *function)
{
	struct image_function result = { .name = string_at(block, function->name),
					 .start = function->start,
					 .size = function->size };
	if (function->folded) {
		const struct block_folded_group *groups = items_of(block, IMAGE_PART_FOLDED_GROUPS);
		struct block_folded_group group = groups[function->folded - 1];
		result.folded = (struct folded_names){ block->folded_names + group.first,
						       group.count, group.total };
	}
	return result;
}

struct image_function block_find_function(const struct block *block, struct elf_vaddr address)
{
	const struct block_function *functions = items_of(block, IMAGE_PART_FUNCTIONS);
	size_t position =
		start_index_search(&block->function_index, functions_of(block), address.value);

	for (; position; position = functions[position - 1].outer) {
		const struct block_function *function = &functions[position - 1];
		if (address.value - function->start.value < function->size)
			return describe(block, function);
	}
	return (struct image_function){ 0 };
}

size_t block_bytes(const struct block *block)
{
	return block->size;
}
