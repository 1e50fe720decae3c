// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The process between `top` and its collector. It keeps the privileges that `top` gives up when it
 * reads a binary, and it is out of reach of the terminal's signals. However `top` ends, the
 * supervisor then stops the collector, and removes the temporary directory of sessions.
 */
#pragma once

#include <limits.h>

#include "libbase/buffer.h"

struct supervisor_options {
	const char *const *arguments; /* for `record`, and they end with NULL */
	const char *save_directory;
};

/* Starts as SUPERVISOR_NONE. */
struct supervisor {
	int socket;
	pid_t pid;
	char directory[PATH_MAX];
};

#define SUPERVISOR_NONE ((struct supervisor){ .socket = -1 })

struct supervisor_report {
	enum {
		REPORT_NOTHING,
		REPORT_SAVE,  /* `text` says how it went */
		REPORT_ENDED, /* the recording has ended, and `text` is the end of its stderr */
	} kind;
	int status; /* the collector's exit status, or 128 plus its signal */
	char text[2048];
};

MUST_CHECK struct error *supervisor_start(struct supervisor *supervisor,
					  const struct supervisor_options *options);

/* Waits a few seconds at most for the clean-up, which then goes on in the background. */
void supervisor_stop(struct supervisor *supervisor);

/* Asks it to save the sum of the sessions that it still has. A REPORT_SAVE follows. */
void supervisor_request_save(const struct supervisor *supervisor);

/* Does not wait. */
struct supervisor_report supervisor_read(const struct supervisor *supervisor);
