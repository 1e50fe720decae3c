// SPDX-License-Identifier: GPL-3.0-or-later
/* The collector's signals, taken from a descriptor, so that no handler ever runs. */
#pragma once

#include <sys/signalfd.h>

#include "libbase/error.h"

/*
 * Blocks the signals that would end the collector, and SIGCHLD, and gives a descriptor to poll for
 * them. A broken pipe or a file that is too large then fails the write. Threads inherit all this.
 */
MUST_CHECK struct error *signals_take_over(int *fd);

/* Takes the next pending signal, without waiting. */
MUST_CHECK bool signals_next(int fd, struct signalfd_siginfo *signal);
