// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/thread.h"

#include <signal.h>

int thread_create(pthread_t *thread, size_t stack_bytes, void *(*run)(void *context), void *context)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (stack_bytes != THREAD_DEFAULT_STACK)
		pthread_attr_setstacksize(&attributes, stack_bytes);

	/* A new thread inherits the mask. Setting it in the thread would leave a gap. */
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(thread, &attributes, run, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return failure;
}
