// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns captured functions into those of a function table, named py::QUALNAME:FILE. */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "libstack/runtimes/cpython/abi.h"
#include "libstack/runtimes/function_table.h"

#define PYTHON_NAME_PREFIX "py::"

/* `more_lines` has at least `more_line_bytes`. */
MUST_CHECK struct error *python_function_define(const struct python_function *function,
						const void *more_lines,
						struct function_table *table);

/* A snapshot may be kept for long, so it holds its functions in this packed form. */
void python_function_pack(const struct python_function *function, const void *more_lines,
			  struct buffer *out);

/* Defines each of a sequence of packed functions, and stops at a malformed one. */
MUST_CHECK struct error *python_define_packed(struct cursor packed, struct function_table *table);
