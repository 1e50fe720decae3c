// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The columns of each block in a session file, and the fields of the profile that they fill. The
 * encoder and the decoder both follow this one description. See hotbin-session(5).
 *
 * To stay compatible, only ever add kinds of block, and add columns at the end of a block.
 */
#pragma once

#include "libsession/profile.h"

enum block_kind {
	BLOCK_NONE = 0,
	BLOCK_STRINGS = 1,
	BLOCK_RUNS = 2,
	BLOCK_NOTES = 3,
	BLOCK_EVENTS = 4,
	BLOCK_IMAGES = 5,
	BLOCK_SEGMENTS = 6,
	BLOCK_SYMBOLS = 7,
	BLOCK_SOURCES = 8,
	BLOCK_FRAMES = 9,
	BLOCK_NODES = 10,
	BLOCK_TASKS = 11,
	BLOCK_COUNTS = 12,
	BLOCK_TRACE = 13,
	BLOCK_STATS = 14,
	BLOCK_LINKS = 15,
	BLOCK_KINDS,
};

/* Walks the kinds of definition other than strings. Each refers only to itself and earlier ones. */
#define FOR_EACH_DEFINITION_KIND(kind)                                \
	for (enum block_kind kind = BLOCK_RUNS; (kind) < BLOCK_KINDS; \
	     (kind) = (kind) == BLOCK_TASKS ? BLOCK_LINKS : (kind) + 1)

/* How a column turns its values into small numbers that compress well. */
enum coding {
	CODING_PLAIN,
	CODING_DELTA, /* the signed difference from the row before */
	CODING_FRESH, /* 0 for one more than the highest value so far, else the value plus one */
	CODING_BACK,  /* how far the value lies before the row's own id; 0 for none */
	CODING_IN_SYMBOL, /* the distance from the start of the frame's symbol */
};

struct column {
	uint8_t offset; /* of the field in its row */
	uint8_t size;	/* 4 or 8 */
	bool required;	/* a reference that may not be "none" */
	enum block_kind refers_to;
	enum coding coding;
};

enum {
	MAX_COLUMNS = 13
};

struct schema {
	struct table_shape shape;
	size_t table_offset;		    /* in struct profile, for definitions */
	struct column columns[MAX_COLUMNS]; /* ends at the first of size 0 */
};

union schema_row {
	uint8_t bytes[64];
	struct profile_image image;
	struct profile_frame frame;
	struct profile_task task;
	struct profile_count count;
	struct profile_sample sample;
	struct event_stat stat;
};

/* For any kind from BLOCK_RUNS on. */
const struct schema *schema_of(enum block_kind kind);

size_t schema_column_count(const struct schema *schema);

/* Returns the profile's table for a kind of definition. Like strchr(), it casts away const. */
struct table *schema_table(const struct profile *profile, enum block_kind kind);

/* Interns a definition. Fields outside the key keep the values that they were first given. */
MUST_CHECK struct error *schema_define(struct profile *profile, enum block_kind kind,
				       const void *row, uint32_t *id);

static inline uint64_t column_get(const struct column *column, const void *row)
{
	const void *field = (const char *)row + column->offset;
	if (column->size == sizeof(uint32_t))
		return *(const uint32_t *)field;

	uint64_t value; /* a packed row's field may be aligned to only 4 bytes */
	memcpy(&value, field, sizeof(value));
	return value;
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
	void *field = (char *)row + column->offset;
	if (column->size == sizeof(uint32_t))
		memcpy(field, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
	else
		memcpy(field, &value, sizeof(value));
}
