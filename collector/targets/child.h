// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The command that is being measured. It is forked before the collector changes anything about its
 * own process, and so inherits the user's signals, limits, descriptors and environment untouched.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "libbase/command.h"

struct child {
	const char *const *argv;
	char *const *environment; /* NULL for our own; set it before child_fork() */
	pid_t pid;		  /* 0 once it has been reaped */
	int socket;		  /* triggers the exec, and returns its errno if it fails */
	int status;		  /* once it has been reaped: the exit status, as in a shell's $? */
};

#define CHILD_NONE ((struct child){ .socket = -1 })

/* Forks. The child waits for child_release(). Call this before starting any thread. */
MUST_CHECK struct error *child_fork(struct child *child, const char *const *argv);

/* Tells the child to exec, and waits for the exec. On failure, the child has been reaped. */
MUST_CHECK struct error *child_release(struct child *child);

/* Reaps the child without blocking, and returns whether it has exited. */
bool child_reap(struct child *child);

/* Forwards a signal to the child, unless the terminal sent it to the whole process group. */
void child_forward(const struct child *child, int signal, int code);

/* Makes a child that was never released exit, and reaps it. A running command is left alone. */
void child_deinit(struct child *child);
