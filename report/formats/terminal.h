// SPDX-License-Identifier: GPL-3.0-or-later
/* What text may do when a person reads it on a terminal. All zeroes suits files and pipes. */
#pragma once

#include "libbase/buffer.h"

struct terminal {
	size_t width; /* in columns, or 0 for no limit */
	bool has_colour;
};

enum ink {
	INK_PLAIN,
	INK_HEADING,
	INK_HOT,
	INK_WARM,
};

/* Heeds NO_COLOR, TERM and COLUMNS. */
struct terminal terminal_behind(int fd);

/* These enclose text in an ink, where there is colour. */
void terminal_begin_ink(const struct terminal *terminal, struct buffer *out, enum ink ink);
void terminal_end_ink(const struct terminal *terminal, struct buffer *out, enum ink ink);

/* The characters from `start` to the end of `out`, without the changes of ink. */
size_t terminal_columns(const struct buffer *out, size_t start);
