// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs a command and measures it from its exec on. The wrapper is transparent to the command and to
 * its caller.
 */
#pragma once

#include <sys/signalfd.h>

#include "collector/targets/child.h"

/* The deadline of a timer that is not set. */
#define NEVER UINT64_MAX

/* `child` is NULL where there is no command. `signals` is that of signals_take_over(). */
struct measurement {
	const char *activity; /* such as "recording" */
	int own_signal;	      /* a signal that the collector handles and does not forward, or 0 */

	char *const *environment; /* the command's; NULL for our own */

	/* The command's process, `pid`, waits to exec. Without a command, `pid` is 0. */
	struct error *(*prepare)(void *context, int pid);
	struct error *(*run)(void *context, struct child *child, int signals);

	/* Releases everything. It is called exactly once, even if prepare() or run() failed. */
	void (*close)(void *context);
};

/* Prints any error, and returns the exit status. `argv` ends with NULL, and may be empty. */
int wrapper_measure(const struct measurement *measurement, void *context, const char *const *argv);

/* Prints and destroys an error of the collector's own, and returns the exit status for it. */
int wrapper_fail(struct error *err, bool has_command);

/* Reaps the command or forwards the signal to it. Returns whether the measurement is over. */
bool wrapper_take_signal(struct child *child, const struct signalfd_siginfo *signal);
