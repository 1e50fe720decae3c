// SPDX-License-Identifier: GPL-3.0-or-later
/* The field numbers of pprof's messages, and as much of Protocol Buffers as writing them takes. */
#pragma once

#include "libbase/buffer.h"

enum pprof_field {
	PPROF_SAMPLE_TYPE = 1,
	PPROF_SAMPLE = 2,
	PPROF_MAPPING = 3,
	PPROF_LOCATION = 4,
	PPROF_FUNCTION = 5,
	PPROF_STRING = 6,
	PPROF_TIME = 9,
	PPROF_DURATION = 10,
	PPROF_PERIOD_TYPE = 11,
	PPROF_PERIOD = 12,
	PPROF_COMMENT = 13,
	PPROF_DEFAULT_SAMPLE_TYPE = 14,

	PPROF_TYPE_NAME = 1,
	PPROF_TYPE_UNIT = 2,

	PPROF_SAMPLE_LOCATIONS = 1,
	PPROF_SAMPLE_VALUES = 2,
	PPROF_SAMPLE_LABEL = 3,

	PPROF_LABEL_KEY = 1,
	PPROF_LABEL_TEXT = 2,
	PPROF_LABEL_NUMBER = 3,
	PPROF_LABEL_UNIT = 4,

	PPROF_MAPPING_ID = 1,
	PPROF_MAPPING_START = 2,
	PPROF_MAPPING_LIMIT = 3,
	PPROF_MAPPING_OFFSET = 4,
	PPROF_MAPPING_FILE = 5,
	PPROF_MAPPING_BUILD_ID = 6,
	PPROF_MAPPING_HAS_FUNCTIONS = 7,
	PPROF_MAPPING_HAS_FILES = 8,
	PPROF_MAPPING_HAS_LINES = 9,
	PPROF_MAPPING_HAS_INLINES = 10,

	PPROF_LOCATION_ID = 1,
	PPROF_LOCATION_MAPPING = 2,
	PPROF_LOCATION_ADDRESS = 3,
	PPROF_LOCATION_LINE = 4,

	PPROF_LINE_FUNCTION = 1,
	PPROF_LINE_NUMBER = 2,

	PPROF_FUNCTION_ID = 1,
	PPROF_FUNCTION_NAME = 2,
	PPROF_FUNCTION_RAW_NAME = 3,
	PPROF_FUNCTION_FILE = 4,
	PPROF_FUNCTION_LINE = 5,
};

enum {
	WIRE_TYPE_BITS = 3,
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
};

/* A field that is absent reads as zero. */
static inline void wire_put_number(struct buffer *out, enum pprof_field field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_uleb(out, (uint64_t)field << WIRE_TYPE_BITS | WIRE_NUMBER);
	buffer_put_uleb(out, value);
}

/* Moves `part` into a field, and so empties it. It holds a message, a string or packed numbers. */
static inline void wire_put_part(struct buffer *out, enum pprof_field field, struct buffer *part)
{
	buffer_put_uleb(out, (uint64_t)field << WIRE_TYPE_BITS | WIRE_BYTES);
	buffer_put_uleb(out, part->bytes.count);
	if (part->bytes.count)
		buffer_put(out, part->bytes.items, part->bytes.count);
	out->failed |= part->failed;
	buffer_clear(part);
}
