// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * All the unwind rules of a file, as one block of bytes with no pointers. The helper process builds
 * it (see table_builder.h), and may have been subverted by the file. So this view checks whatever
 * it reads: wrong bytes can give wrong rules, but no read out of bounds and no long search.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/cursor.h"
#include "libbase/start_index.h"
#include "libimage/unwind/table_format.h"

/* All zeroes is a table with no rows. */
struct unwind_table {
	struct cursor spans[TABLE_SECTIONS];
	struct start_index span_indexes[TABLE_SECTIONS];
	struct cursor ranges;
	struct cursor rows;
};

struct unwind_row {
	struct register_rule cfa;			/* RULE_REGISTER or RULE_VAL_EXPRESSION */
	struct register_rule registers[REGISTER_COUNT]; /* by DWARF number */
	uint8_t return_column;				/* below REGISTER_COUNT */
	bool is_signal_frame;
	struct frame_traits traits;
	struct cursor expressions; /* each rule's expression lies within these bytes */
};

/* `bytes` must outlive the table. Fails, leaving it empty, if the sizes in it do not add up. */
MUST_CHECK bool unwind_table_open(struct unwind_table *table, struct cursor bytes);

/* An index is optional, and speeds up the search of a large table. Drop it after a failure too. */
MUST_CHECK struct error *unwind_table_index(struct unwind_table *table);
void unwind_table_drop_index(struct unwind_table *table);

/* Fails if there is no valid row for `address`. One from .eh_frame wins over .debug_frame. */
MUST_CHECK bool unwind_table_find(const struct unwind_table *table, struct elf_vaddr address,
				  struct unwind_row *row);

/* How often the rules change within the function at `address`, counting up to SPAN_MAX_RANGES. */
size_t unwind_table_count_changes(const struct unwind_table *table, struct elf_vaddr address);
