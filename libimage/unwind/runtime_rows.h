// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Unwind rules that were computed from a runtime's own tables, on their way into an unwind table.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/table.h"
#include "libbase/vector.h"
#include "libimage/unwind/frame_traits.h"
#include "libimage/unwind/register_rule.h"

enum {
	RUNTIME_ROW_RULES = 3
};

/* It has no padding, so it can be a table's key. No rule may have an expression. */
struct runtime_row {
	struct register_rule cfa;
	struct register_rule rules[RUNTIME_ROW_RULES]; /* the first is for the return address */
	struct frame_traits traits;
	uint32_t is_signal_frame;
};

struct runtime_range {
	struct elf_vaddr start;
	uint32_t size;
	uint32_t row; /* an index in `distinct` */
};

/* All zeroes has no rows. */
struct runtime_rows {
	SET(struct runtime_row) distinct;
	VECTOR(struct runtime_range) ranges; /* sorted by start; a later one ends an earlier one */
};

static inline void runtime_rows_deinit(struct runtime_rows *rows)
{
	table_deinit(&rows->distinct);
	vector_deinit(&rows->ranges);
}

MUST_CHECK static inline struct error *runtime_rows_add(struct runtime_rows *rows,
							struct elf_vaddr start, uint32_t size,
							const struct runtime_row *row)
{
	const struct runtime_row *distinct = table_intern(&rows->distinct, row);
	TRY_ALLOC(distinct);
	return vector_push(
		&rows->ranges,
		(struct runtime_range){ start, size, table_index(&rows->distinct, distinct) });
}
