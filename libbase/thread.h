// SPDX-License-Identifier: GPL-3.0-or-later
/* Starts threads that block all signals, so that only the main thread receives them. */
#pragma once

#include <pthread.h>

#include "libbase/error.h"

#define THREAD_DEFAULT_STACK 0

/* Returns 0, or an errno value. */
MUST_CHECK int thread_create(pthread_t *thread, size_t stack_bytes, void *(*run)(void *context),
			     void *context);

/* A function that runs on another thread. If it is all zeroes, there is nothing to wait for. */
struct background_work {
	struct error *(*run)(void *context);
	void *context;
	pthread_t thread;
	bool has_thread;
	struct error *result;
};

/* If no thread can be started, the work is done before this returns. */
void background_start(struct background_work *work, struct error *(*run)(void *context),
		      void *context);

/* Waits for the work, and returns its error. Later calls return NULL. */
MUST_CHECK struct error *background_finish(struct background_work *work);
