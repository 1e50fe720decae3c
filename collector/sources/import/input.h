// SPDX-License-Identifier: GPL-3.0-or-later
/* Buffered reading of the file or pipe that is being imported. */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"

struct input {
	const char *name; /* for messages */
	int fd;
	bool is_file;
	uint64_t size;	   /* 0 for a pipe */
	uint64_t modified; /* mtime, in nanoseconds; for a pipe, the time of opening */
	uint64_t position;

	struct buffer window;
	size_t used;
	uint64_t shown_at; /* when progress was last shown, or when reading began */
	bool shows_progress;
};

#define INPUT_CLOSED ((struct input){ .fd = -1 })

/* "-" is standard input. `path` must outlive the input. */
MUST_CHECK struct error *input_open(struct input *input, const char *path);

/* Also erases the progress line. */
void input_deinit(struct input *input);

/* Gives at least `size` bytes from the position on, unless the input ends first. */
MUST_CHECK struct error *input_peek(struct input *input, size_t size, struct cursor *bytes);

/* Advances the position, at most to the end. Peeked bytes stay valid until the next peek. */
MUST_CHECK struct error *input_skip(struct input *input, uint64_t size);

/* Copies a pipe to a temporary file, for formats that need seeking. Call it before any skip. */
MUST_CHECK struct error *input_make_file(struct input *input);

/* For a file: replaces the content of `out`. Fails if the bytes are not all there. */
MUST_CHECK struct error *input_read_at(const struct input *input, uint64_t offset, uint64_t size,
				       struct buffer *out);
