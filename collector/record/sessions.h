// SPDX-License-Identifier: GPL-3.0-or-later
/* The session files of one recording: publishing, rotating, pruning, and the hooks for each. */
#pragma once

#include "collector/record/hooks.h"
#include "collector/record/options.h"

struct sessions {
	const struct record_options *options;
	struct session_output output; /* its `fd` is the session being written */
	struct rotation rotation;     /* empty without --rotate */
	struct hooks hooks;
	uint64_t started; /* when the current session began, on CLOCK_REALTIME */
};

#define SESSIONS_CLOSED ((struct sessions){ .output = SESSION_OUTPUT_CLOSED })

/* Touches no earlier session. It needs sessions_close() after a failure too. */
MUST_CHECK struct error *sessions_open(struct sessions *sessions,
				       const struct record_options *options);
void sessions_close(struct sessions *sessions);

/* Makes the session that is being written the current one. Flush it at least once first. */
MUST_CHECK struct error *sessions_publish(struct sessions *sessions, uint64_t started);

/* Call it about once a second. */
MUST_CHECK struct error *sessions_poll(struct sessions *sessions);

/*
 * Call one of these when the session file is complete. Both start its hook. The first then opens
 * the next session, and the second waits for the hooks.
 */
MUST_CHECK struct error *sessions_next(struct sessions *sessions);
MUST_CHECK struct error *sessions_finish(struct sessions *sessions);
