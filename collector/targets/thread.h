// SPDX-License-Identifier: GPL-3.0-or-later
/* Helpers for the collector's background threads. */
#pragma once

#include <pthread.h>

#include "libbase/error.h"

/* `purpose` completes the error message "cannot start the thread that ...". */
MUST_CHECK struct error *thread_start(pthread_t *thread, void *(*run)(void *context), void *context,
				      const char *purpose);

/*
 * Raises the calling thread's priority as far as it is permitted. This is for a thread that runs
 * briefly but needs low latency.
 */
void thread_raise_priority(void);
