// SPDX-License-Identifier: GPL-3.0-or-later
/* The collector's further threads. */
#pragma once

#include <pthread.h>

#include "libbase/error.h"

/* `purpose` completes "the thread that". */
MUST_CHECK struct error *thread_start(pthread_t *thread, void *(*run)(void *context), void *context,
				      const char *purpose);

/* For one that runs briefly, but must run at once: asks for all the priority that it may have. */
void thread_raise_priority(void);
