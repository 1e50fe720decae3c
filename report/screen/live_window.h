// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The last few seconds of a recording that is being written and rotated. It holds only the latest
 * few of the recording's sessions, so its memory stays level.
 */
#pragma once

#include "libsession/reader.h"

enum {
	WINDOW_SECONDS = 5
};

/* What one update added to the statistics. */
struct stats_step {
	uint64_t amounts[STAT_KINDS];
};

/* Starts as LIVE_WINDOW_NONE, and must not move. */
struct live_window {
	const char *directory; /* of the sessions; not owned */
	int fd;
	struct session_reader *reader;
	struct session_status status;
	struct profile all;		 /* the open session, and those just before it */
	VECTOR(struct stats_step) steps; /* those within the window, the oldest first */

	/* The definitions of `all`, with only the window's counts and statistics. */
	struct profile recent;
};

#define LIVE_WINDOW_NONE ((struct live_window){ .fd = -1 })

void live_window_deinit(struct live_window *window);

/* Whether live_window_update() has anything to read. */
bool live_window_has_grown(const struct live_window *window);

/* Changes `recent`, so no dataset may be using that. */
MUST_CHECK struct error *live_window_update(struct live_window *window);
