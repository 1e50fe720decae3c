// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Shares out a terminal's width among the text columns of a list. Where there is room, they are at
 * least as wide as in a pipe. Otherwise the widest give way, and the functions' names last of all.
 */
#pragma once

#include "report/names/short_names.h"
#include "report/views/report_table.h"

enum {
	COLUMN_GAP = 2
};

/* Starts as all zeroes. */
struct list_columns {
	/* By key, with the gap that follows. KEY_LINE's width also serves --debug-info. */
	size_t widths[KEY_KINDS];
	struct short_names names; /* of every function in the list */
};

/* `room` is the width that the numbers leave. */
MUST_CHECK struct error *list_columns_fit(struct list_columns *columns,
					  const struct report_table *table, size_t room);
void list_columns_deinit(struct list_columns *columns);

/* How `names` knows a row's function. `key` is KEY_SYMBOL or KEY_FUNCTION. */
struct scoped_function list_columns_function(const struct report_table *table,
					     const struct row *row, enum key key);
