// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The bytes of an unwind table, for its builder and its view. They never leave the machine, so
 * structs are in the host's byte order. They need no alignment. In order:
 *
 *   struct table_header
 *   struct table_span[]  for each section in order of precedence, sorted by address
 *   ranges               two ULEB128 numbers each: a size in bytes of code, and a row's offset
 *   rows                 each distinct one once: struct table_row, its rules, its expressions
 */
#pragma once

#include "libimage/unwind/frame_traits.h"
#include "libimage/unwind/register_rule.h"

enum {
	TABLE_SECTIONS = 2,
	SPAN_MAX_RANGES = 64, /* they are searched one by one */
};

struct table_header {
	uint32_t span_counts[TABLE_SECTIONS];
	uint32_t ranges_size;
	uint32_t rows_size;
};

/* Consecutive ranges of one function. */
struct table_span {
	uint64_t start;
	uint32_t size;
	uint32_t ranges_offset;
};

struct table_row {
	struct register_rule cfa;
	struct frame_traits traits;
	uint32_t expressions_size;
	uint16_t rule_count;
	uint8_t return_column;
	uint8_t is_signal_frame;
};
