// SPDX-License-Identifier: GPL-3.0-or-later
/* The width and colour support of the output. All zeroes suits files and pipes. */
#pragma once

#include "libbase/buffer.h"

struct terminal {
	bool is_present; /* directly, or behind the pager */
	size_t width;	 /* in columns, or 0 for no limit */
	bool has_colour;
};

enum text_style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_SOURCE, /* among instructions */
};

/* Honours NO_COLOR, TERM and COLUMNS. */
struct terminal terminal_detect(int fd);

/* These enclose text in a style, where there is colour. */
void terminal_begin_style(const struct terminal *terminal, struct buffer *out,
			  enum text_style style);
void terminal_end_style(const struct terminal *terminal, struct buffer *out, enum text_style style);

/* The characters from `start` to the end of `out`, without the escape sequences. */
size_t terminal_columns(const struct buffer *out, size_t start);
