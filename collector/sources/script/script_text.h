// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads the lines of `perf script` that hold samples, frames and records. It drops blank lines,
 * comments, perf's messages, source positions and trailers.
 */
#pragma once

#include "collector/sources/import/input.h"
#include "collector/sources/script/script_layout.h"

struct text_line {
	struct buffer text;
	uint64_t number;
	bool exists; /* false past the end */
	bool lacks_newline;
	bool is_record;

	unsigned blanks_before; /* blank lines since the last line that was kept */
	bool starts_paragraph;

	enum script_shape shape; /* loose for records, and for frames as perf prints them */
	size_t address_width;	 /* of its first word if the line could be a frame, or else 0 */
	bool is_inlined;	 /* the source position under it says so */
};

/* What these point to must outlive the text. */
struct script_text_options {
	struct input *input;
	struct script_layout *layout;
	bool is_preview; /* it reads only the start of the input, and consumes nothing */
};

struct script_text {
	struct script_text_options options;

	struct text_line current;
	struct text_line next; /* it shows whether the current line heads a call chain */

	struct text_line ahead; /* the line after `next`, not yet classified */
	struct error *failure;	/* the error that reading `ahead` gave */
	uint64_t lines_read;
	uint64_t records_read;
	size_t previewed; /* bytes */
	bool follows_kept_line;
	bool awaits_spacing; /* in a double-spaced text, the next blank line is not perf's */
};

void script_text_init(struct script_text *text, struct script_text_options options);
void script_text_deinit(struct script_text *text);

/* Moves to the next line. A read error is returned only after all earlier lines were delivered. */
MUST_CHECK struct error *script_text_advance(struct script_text *text);

/* What follows "PERF_RECORD_", or NULL if the line is no record. */
char *script_find_record(char *line);
