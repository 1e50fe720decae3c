// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads session files into a profile. Reading several into one profile adds them together. */
#pragma once

#include "libsession/profile.h"
#include "libsession/read_options.h"

/* The state of a file when it was last read. */
struct session_status {
	bool is_live;	      /* a collector is still writing the file */
	bool is_damaged;      /* reading stopped at a corrupt chunk */
	uint64_t whole_bytes; /* the length of the part that was read */
	uint64_t file_bytes;
};

/* Follows a session file as it grows. */
struct session_reader;

/*
 * Reads nothing yet. `fd` and `profile` must outlive the reader, and nothing else may change the
 * profile between its updates.
 */
MUST_CHECK struct error *session_reader_create(int fd, struct profile *profile,
					       struct session_read_options options,
					       struct session_reader **reader);
void session_reader_destroy(struct session_reader *reader);

/*
 * Adds the whole chunks that the file has gained since the last call. The profile then holds what
 * one session_read() would give, apart from the order of its counts. A file that has no whole chunk
 * yet is no error. Ids stay valid across updates; pointers into the profile do not.
 *
 * After a failure, the profile must not be shown, and the reader can only be destroyed.
 */
MUST_CHECK struct error *session_reader_update(struct session_reader *reader,
					       struct session_status *status);

struct session_file {
	uint64_t device;
	uint64_t inode;
};

typedef SET(struct session_file) session_files;

/* The arguments and results of reading a file once. */
struct session_reading {
	session_files *loaded; /* if set, session_load() skips a file that it has already read */
	struct session_read_options options;

	bool is_repeat; /* the file was skipped */
	struct session_status status;
};

/*
 * Adds the session in `fd` to `profile`. Each run that stops early is counted in STAT_CUT_SHORT.
 * After a failure, the profile holds an unknown part of the session, and must not be shown.
 */
MUST_CHECK struct error *session_read(int fd, struct profile *profile,
				      struct session_reading *reading);

/*
 * Like session_read(), for the session `name` in `directory`. A name that contains a slash is used
 * as the path.
 */
MUST_CHECK struct error *session_load(const char *directory, const char *name,
				      struct profile *profile, struct session_reading *reading);
