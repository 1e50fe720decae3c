// SPDX-License-Identifier: GPL-3.0-or-later
/* For formats that give each function of a stack, inlined or not, a line of its own. */
#pragma once

#include "report/data/warnings.h"

/* Unknown fields are "" or 0. With --no-inline, the file and lines are always unknown. */
struct frame_line {
	function_id function;
	const char *file;
	uint32_t line;
	uint32_t function_line; /* where the function is declared */
};

typedef VECTOR(struct frame_line) frame_lines;

/* Replaces the content of `lines`, innermost first. Frame 0 stands for "[truncated]". */
MUST_CHECK struct error *frame_lines_find(frame_lines *lines, struct names *names, frame_id frame);

/*
 * Looking for lines can turn up debug data that cannot be read. This gathers the warnings again,
 * and prints those that are not already in `reported`.
 */
MUST_CHECK struct error *frame_lines_warnings(struct warnings *all, const struct warnings *reported,
					      const struct dataset *data);
