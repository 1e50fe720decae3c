// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes the three forms of a code object's line table. */
#pragma once

#include "libbase/cursor.h"
#include "libstack/runtimes/function_table.h"

struct python_line_table {
	uint32_t minor;
	uint32_t first_line;
	struct cursor bytes;
	bool is_whole;
};

/* Instructions that a cut or damaged table does not reach get no line. */
MUST_CHECK struct error *python_line_table_decode(struct python_line_table table,
						  line_ranges *lines);
