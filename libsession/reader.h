// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads session files into a profile. Reading several into one profile adds them together. */
#pragma once

#include "libsession/profile.h"

struct session_file {
	uint64_t device;
	uint64_t inode;
};

typedef SET(struct session_file) session_files;

struct session_reading {
	session_files *loaded; /* set it, and session_load() passes over a file that it has read */
	bool wants_trace;      /* set by the caller: also load each sample's time */
	bool allows_repeats;   /* likewise: a site may have several counts, to load sooner */

	bool is_repeat;	      /* it was passed over */
	bool is_live;	      /* a collector is still writing the file */
	bool is_damaged;      /* what precedes the damage was read, and nothing after it */
	uint64_t whole_bytes; /* the length of the part that was read */
	uint64_t file_bytes;
};

/*
 * Adds the session in `fd` to `profile`. Each run that stops early is counted in STAT_CUT_SHORT.
 * After a failure, the profile holds an unknown part of the session, and must not be shown.
 */
MUST_CHECK struct error *session_read(int fd, struct profile *profile,
				      struct session_reading *reading);

/* The same for the session `name` in `directory`. A name with a slash is a path of its own. */
MUST_CHECK struct error *session_load(const char *directory, const char *name,
				      struct profile *profile, struct session_reading *reading);
