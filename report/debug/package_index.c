// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/package_index.h"

/* DW_SECT_*, which dwarf.h has only since elfutils 0.191. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8, /* in version 2, this number stands for .debug_macro */
};

struct package_index {
	uint32_t version;
	uint32_t column_count;
	uint32_t slot_count;   /* of the hash table */
	struct cursor ids;     /* by slot */
	struct cursor rows;    /* by slot: counted from 1, or 0 if the slot is free */
	struct cursor columns; /* the section of each */
	struct cursor offsets; /* by row and column */
	struct cursor sizes;   /* likewise */
};

static bool read_index(struct cursor bytes, struct package_index *index)
{
	index->version = cursor_u32(&bytes);
	index->column_count = cursor_u32(&bytes);
	uint64_t cells = (uint64_t)cursor_u32(&bytes) * index->column_count;
	index->slot_count = cursor_u32(&bytes);
	if ((index->version != 2 && index->version != 5) || cells > bytes.left)
		return false;

	index->ids = cursor_slice(&bytes, (uint64_t)index->slot_count * sizeof(uint64_t));
	index->rows = cursor_slice(&bytes, (uint64_t)index->slot_count * sizeof(uint32_t));
	index->columns = cursor_slice(&bytes, (uint64_t)index->column_count * sizeof(uint32_t));
	index->offsets = cursor_slice(&bytes, cells * sizeof(uint32_t));
	index->sizes = cursor_slice(&bytes, cells * sizeof(uint32_t));
	return !bytes.failed;
}

/* These give 0 past the end of the array. */
static uint32_t u32_at(struct cursor array, uint64_t position)
{
	cursor_bytes(&array, position * sizeof(uint32_t));
	return cursor_u32(&array);
}

static uint64_t u64_at(struct cursor array, uint64_t position)
{
	cursor_bytes(&array, position * sizeof(uint64_t));
	return cursor_u64(&array);
}

/* The table uses double hashing: the id's low half picks the slot, and its high half the step. */
static uint32_t find_row(const struct package_index *index, uint64_t id)
{
	uint32_t mask = index->slot_count - 1;
	uint32_t slot = (uint32_t)id & mask;
	uint32_t step = ((uint32_t)(id >> 32) & mask) | 1;
	for (uint32_t probes = 0; probes < index->slot_count; probes++) {
		uint32_t row = u32_at(index->rows, slot);
		if (!row || u64_at(index->ids, slot) == id)
			return row;
		slot = (slot + step) & mask;
	}
	return 0;
}

/* The part is empty if the index has no column for the section. */
static struct cursor find_part(const struct package_index *index, uint32_t row, uint32_t wanted,
			       struct cursor section)
{
	for (uint32_t column = 0; column < index->column_count; column++) {
		if (u32_at(index->columns, column) != wanted)
			continue;
		uint64_t cell = (uint64_t)(row - 1) * index->column_count + column;
		cursor_bytes(&section, u32_at(index->offsets, cell));
		return cursor_slice(&section, u32_at(index->sizes, cell));
	}
	return (struct cursor){ 0 };
}

bool package_index_select(struct cursor sections[SECTION_KINDS], uint64_t id)
{
	static const uint32_t columns[SECTION_KINDS] = {
		[SECTION_INFO] = COLUMN_INFO,
		[SECTION_ABBREV] = COLUMN_ABBREV,
		[SECTION_STR_OFFSETS] = COLUMN_STR_OFFSETS,
		[SECTION_RNGLISTS] = COLUMN_RNGLISTS,
	};
	struct package_index index;
	uint32_t row = read_index(sections[SECTION_CU_INDEX], &index) ? find_row(&index, id) : 0;
	if (!row)
		return false;

	for (size_t kind = 0; kind < SECTION_KINDS; kind++) {
		if (!columns[kind] || (index.version == 2 && kind == SECTION_RNGLISTS))
			continue;
		sections[kind] = find_part(&index, row, columns[kind], sections[kind]);
		if (sections[kind].failed)
			return false;
	}
	return sections[SECTION_INFO].left != 0;
}
