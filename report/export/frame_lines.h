// SPDX-License-Identifier: GPL-3.0-or-later
/* For formats that give each function of a stack, inlined or not, a line of its own. */
#pragma once

#include "report/data/warnings.h"

/* What is not known is "" or 0, as everything is where the style omits inlined calls. */
struct frame_line {
	function_id function;
	const char *file;
	uint32_t line;
	uint32_t function_line; /* where the function is declared */
};

typedef VECTOR(struct frame_line) frame_lines;

/* Fills `lines` anew, innermost first. Frame 0 stands for the callers that a stack lacks. */
MUST_CHECK struct error *frame_lines_find(frame_lines *lines, struct names *names, frame_id frame);

/*
 * Looking for lines can turn up debug data that cannot be read. This gathers the warnings again,
 * and prints those that are not among the ones `told` already.
 */
MUST_CHECK struct error *frame_lines_warnings(struct warnings *all, const struct warnings *told,
					      const struct dataset *data);
