// SPDX-License-Identifier: GPL-3.0-or-later
/* A frame as `perf script` prints it: "ADDRESS SYMBOL+0xOFFSET (IMAGE)". */
#pragma once

#include "report/names/names.h"
#include "report/script/fields.h"

/* Appends the end of a sample's line, without the newline. */
MUST_CHECK struct error *script_put_lone_frame(struct buffer *out, struct names *names,
					       const struct script_fields *fields, frame_id id);

/* Appends a line for each function inlined at the frame, then one for the enclosing function. */
MUST_CHECK struct error *script_put_stack_frame(struct buffer *out, struct names *names,
						const struct script_fields *fields, frame_id id);
