// SPDX-License-Identifier: GPL-3.0-or-later
/* Parses a frame as `perf script` prints it: "IP SYMBOL+OFFSET (IMAGE)". Only IP is needed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "libbase/macros.h"

/* The strings point into the line, and are NULL where it has none. */
struct script_frame {
	uint64_t address; /* a runtime address or, from some versions of perf, a file offset */
	const char *symbol;
	const char *image;
	uint64_t offset; /* in the symbol */
	bool is_inlined;
	bool has_symbol_field; /* even if perf printed "[unknown]" there */
};

/* It changes the line. */
MUST_CHECK bool script_parse_frame(char *line, struct script_frame *frame);
