// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Shows a subcommand's output in a pager, if stdout is a terminal. The pager is $HOTBIN_PAGER, or
 * $PAGER, or less; "" and "cat" mean none.
 *
 * The subcommand runs in a child process, and the parent supervises it and the pager. So the shell
 * gets its terminal back only when the pager has restored it, however the subcommand ends. The
 * pager also keeps the user's identity when the subcommand drops root's privileges.
 *
 * The pager starts at the first byte of output, so an error or an output file starts none. While
 * it owns the screen, messages would be overwritten, so those for a terminal are held back. The
 * ones from before the output are shown above it, and the rest after the pager has ended.
 */
#pragma once

#include "libbase/error.h"

enum paging {
	PAGING_NONE,
	PAGING_FINISH, /* if the user quits early, the subcommand still runs to its exit status */
	PAGING_STOP,   /* if the user quits early, the subcommand ends, and that is a success */
};

/*
 * Returns false in the process that is to run the subcommand. In the supervisor, it returns true
 * with the subcommand's exit status, or dies of the same signal. If paging cannot be set up, there
 * is no supervisor, and the output goes straight to the terminal.
 */
MUST_CHECK bool pager_supervise(enum paging paging, int *status);

/* Whether `fd` leads to the pager. */
bool pager_reads(int fd);

/* Call it before the first write to stdout. It moves the messages that are held to the pager. */
void pager_forward_messages(void);
