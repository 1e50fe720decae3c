// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Where a subcommand's result goes: stdout or a file. A writer appends to `pending`, and calls
 * output_spill() now and then, so that memory stays flat and a failure to write ends the work.
 */
#pragma once

#include "libbase/buffer.h"

struct output {
	struct buffer pending;
	const char *path; /* NULL for stdout; not owned */
	int fd;
};

#define OUTPUT_CLOSED ((struct output){ .fd = -1 })

/* NULL and "-" mean stdout. Refuses to overwrite a session. */
MUST_CHECK struct error *output_open(struct output *output, const char *path);

/* Writes what is pending, if that is much. */
MUST_CHECK struct error *output_spill(struct output *output);

/* Writes the rest, and closes a file. */
MUST_CHECK struct error *output_finish(struct output *output);
void output_deinit(struct output *output);
