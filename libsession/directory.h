// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A session directory: the files `current` and `previous`, any sessions with names of their own,
 * and a lock that admits one writer. No step, whether it fails or is killed, harms `current`.
 * What is created is private to its owner, who under sudo is the calling user.
 */
#pragma once

#include <sys/types.h>

#include "libbase/buffer.h"
#include "libbase/safe_path.h"

#define SESSION_DEFAULT_DIRECTORY "hotbin_data"
#define SESSION_CURRENT "current"
#define SESSION_PREVIOUS "previous"
#define SESSION_TEMP ".draft"

/* A session on its way into a directory. */
struct session_output {
	const char *directory; /* not owned */
	struct safe_path place;
	int directory_fd;
	int fd; /* for a session_writer */
	bool made_directory;
	bool is_rotated; /* it follows another of the same recording */
	bool is_temp;	 /* the file has no public name yet */
};

#define SESSION_OUTPUT_CLOSED \
	((struct session_output){ .place = SAFE_PATH_NONE, .directory_fd = -1, .fd = -1 })

/*
 * Creates and locks the directory, and opens a draft. To append, it opens `current` instead, if
 * that exists. The output needs session_output_close() after a failure too.
 */
MUST_CHECK struct error *session_output_open(struct session_output *output, const char *directory,
					     bool append);

/* Makes the draft `current`, and the old `current` `previous`. When appending, does nothing. */
MUST_CHECK struct error *session_output_publish(struct session_output *output);

/* Closes the file and opens a draft, whose publication will leave `previous` alone. */
MUST_CHECK struct error *session_output_next(struct session_output *output);

/* Whether the directory's path, with `name`, still leads to the file that is being written. */
bool session_output_is_at(const struct session_output *output, const char *name);

/*
 * For a finished session that has gone from its place: opens the directory anew, and copies the
 * session into a draft. The output needs session_output_close() after a failure too.
 */
MUST_CHECK struct error *session_output_recreate(struct session_output *output);

/* Unlocks. A draft that was never published is removed, as is a directory made only for it. */
void session_output_close(struct session_output *output);

/* Whether a collector has the session in `fd` open for writing. */
bool session_is_live(int fd);

/*
 * Opens the session `name` in `directory` for reading, and appends its path to `path`. A name with
 * a slash is a path of its own. A failure has the likeliest remedy.
 */
MUST_CHECK struct error *session_open(const char *directory, const char *name, struct buffer *path,
				      int *fd);

/* Whether the file `fd` starts as a session does. */
bool is_session_file(int fd);
