// SPDX-License-Identifier: GPL-3.0-or-later
/* The file or pipe that is being imported, read through a window of its own. */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"

struct input {
	const char *name; /* for messages */
	int fd;
	bool is_file;
	uint64_t size;	   /* 0 for a pipe */
	uint64_t modified; /* since 1970; for a pipe, the present */
	uint64_t position;

	struct buffer window;
	size_t used;
	uint64_t shown_at; /* when progress was last shown, or when reading began */
	bool shows_progress;
};

#define INPUT_CLOSED ((struct input){ .fd = -1 })

/* "-" is standard input. `path` must outlive the input. */
MUST_CHECK struct error *input_open(struct input *input, const char *path);

/* Also takes the line of progress off the terminal. */
void input_deinit(struct input *input);

/* Gives at least `size` bytes from the position on, unless the input ends first. */
MUST_CHECK struct error *input_peek(struct input *input, size_t size, struct cursor *bytes);

/* Moves on. What was peeked at lasts until the next peek. Stops at the end of the input. */
MUST_CHECK struct error *input_skip(struct input *input, uint64_t size);

/* Copies a pipe to a temporary file, for a format that points back and forth. Call it first. */
MUST_CHECK struct error *input_make_file(struct input *input);

/* For a file: replaces the content of `out`. Fails if the bytes are not all there. */
MUST_CHECK struct error *input_read_at(const struct input *input, uint64_t offset, uint64_t size,
				       struct buffer *out);
