// SPDX-License-Identifier: GPL-3.0-or-later
/* The collector reads its signals from a signalfd, so that no handler ever runs. */
#pragma once

#include <sys/signalfd.h>

#include "libbase/error.h"

/*
 * Blocks SIGCHLD and the signals that would terminate the collector, and returns a signalfd for
 * them. SIGPIPE and SIGXFSZ are blocked too, so that the write fails instead. Call it after
 * forking the command, which would inherit all that.
 */
MUST_CHECK struct error *signals_take_over(int *fd);

/* Takes the next pending signal, without waiting. */
MUST_CHECK bool signals_next(int fd, struct signalfd_siginfo *signal);
