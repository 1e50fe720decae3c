// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Where a subcommand's result goes: stdout or a file. A writer appends to `pending`, and calls
 * output_flush_if_full() now and then, so that memory stays flat and a failure to write ends the
 * work.
 *
 * A file stays as it was unless output_finish() succeeds. One that cannot be replaced (see
 * atomic_file.h) is written in place, and is emptied only when there is something to write.
 */
#pragma once

#include "libbase/buffer.h"
#include "report/debug/sandbox.h"

struct output {
	struct buffer pending;
	const char *path;  /* NULL for stdout; not owned */
	int fd;		   /* -1 while a file waits to be written in place */
	bool is_anonymous; /* it gets its name in output_finish() */
	bool has_begun;	   /* stdout has been written to */
};

#define OUTPUT_CLOSED ((struct output){ .fd = -1 })

/* NULL and "-" mean stdout. */
bool output_is_stdout(const char *path);

/* Refuses to overwrite a session. */
MUST_CHECK struct error *output_open(struct output *output, const char *path);

/* Writes `pending` if it has grown large. */
MUST_CHECK struct error *output_flush_if_full(struct output *output);

/* Writes the rest, and closes a file. */
MUST_CHECK struct error *output_finish(struct output *output);
void output_deinit(struct output *output);

/* Lets a sandboxed subcommand write `path`, which is as for output_open(). */
struct sandbox_policy output_sandbox_policy(const char *path);
