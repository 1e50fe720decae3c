// SPDX-License-Identifier: GPL-3.0-or-later
/* The parts that the layouts for a terminal share. */
#pragma once

#include "report/formats/terminal.h"
#include "report/views/keys.h"

/*
 * Like terminal_detect(). Under OProfile's names `is_present` is false, since they keep OProfile's
 * layouts.
 */
struct terminal terminal_for_dataset(const struct dataset *data, int fd);

/* The terminal's width, or a very large number if it has none. */
size_t terminal_room(const struct terminal *terminal);

/* The columns that are left on the last line of `out`. */
size_t terminal_room_left(const struct terminal *terminal, const struct buffer *out);

/* Breaks the lines from `start` on at spaces, so that they fit. They must have no styles. */
void terminal_wrap(const struct terminal *terminal, struct buffer *out, size_t start);

/* Like put_preamble(), and fitted to the terminal if there is one. */
void put_fitted_preamble(struct buffer *out, const struct dataset *data,
			 const struct terminal *terminal);

/* Escapes a function's name, and shortens it to `room` columns. For lists, see short_names.h. */
void put_fitted_name(struct buffer *out, const char *name, size_t room);

/* Like put_text_cell(), in at most `room` columns, for a key that is not a function. */
void put_fitted_cell(struct buffer *out, enum key key, struct cell cell, size_t room);

/* The colour of a share. */
enum text_style share_style(double percent);

enum {
	SHORT_SHARE_WIDTH = 7
};

/* A share in colour, such as " 12.35%". No samples give blanks. */
void put_short_share(struct buffer *out, const struct terminal *terminal, struct weight part,
		     struct weight total);
