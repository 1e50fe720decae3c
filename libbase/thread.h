// SPDX-License-Identifier: GPL-3.0-or-later
/* Starts threads that block all signals, so that only the main thread receives them. */
#pragma once

#include <pthread.h>

#include "libbase/macros.h"

#define THREAD_DEFAULT_STACK 0

/* Returns 0, or an errno value. */
MUST_CHECK int thread_create(pthread_t *thread, size_t stack_bytes, void *(*run)(void *context),
			     void *context);
