// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A session directory holds the files `current` and `previous`, any named sessions, and a lock that
 * allows one writer at a time. A failure or a kill at any step leaves `current` intact. New files
 * are private to their owner, who under sudo is the invoking user.
 */
#pragma once

#include <sys/types.h>

#include "libbase/buffer.h"
#include "libbase/safe_path.h"

#define SESSION_DEFAULT_DIRECTORY "hotbin_data"
#define SESSION_CURRENT "current"
#define SESSION_PREVIOUS "previous"
#define SESSION_TEMP ".draft"

/* A session file that is being written into a session directory. */
struct session_output {
	const char *directory; /* not owned */
	struct safe_path resolved;
	int directory_fd;
	int fd; /* for a session_writer */
	bool made_directory;
	bool is_rotated; /* an earlier file of this recording was rotated out */
	bool is_temp;	 /* the file has no public name yet */
};

#define SESSION_OUTPUT_CLOSED \
	((struct session_output){ .resolved = SAFE_PATH_NONE, .directory_fd = -1, .fd = -1 })

/*
 * Creates and locks the directory, and opens a temporary file. With `append`, it opens `current`
 * instead, if that exists. The output needs session_output_close() after a failure too.
 */
MUST_CHECK struct error *session_output_open(struct session_output *output, const char *directory,
					     bool append);

/*
 * Renames `current` to `previous`, and the temporary file to `current`. Does nothing when
 * appending.
 */
MUST_CHECK struct error *session_output_publish(struct session_output *output);

/*
 * Closes the file and opens a new temporary file. Publishing that one will not change `previous`.
 */
MUST_CHECK struct error *session_output_next(struct session_output *output);

/* Whether the directory's path, with `name`, still leads to the file that is being written. */
bool session_output_is_at(const struct session_output *output, const char *name);

/*
 * Recovers a finished session whose file was moved or deleted: reopens the directory, and copies
 * the session into a temporary file. Call session_output_close() even after a failure.
 */
MUST_CHECK struct error *session_output_recreate(struct session_output *output);

/*
 * Unlocks the directory. Removes an unpublished temporary file, and the directory too if it was
 * created only for that file.
 */
void session_output_close(struct session_output *output);

/* Whether a collector has the session in `fd` open for writing. */
bool session_is_live(int fd);

/*
 * Opens the session `name` in `directory` for reading, and appends its path to `path`. A name that
 * contains a slash is used as the path. An error carries a hint for the likeliest cause.
 */
MUST_CHECK struct error *session_open(const char *directory, const char *name, struct buffer *path,
				      int *fd);

/* Whether the file `fd` starts with a valid session header. */
bool is_session_file(int fd);
