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

static void *run_work(void *argument)
{
	struct background_work *work = argument;
	work->result = work->run(work->context);
	return NULL;
}

void background_start(struct background_work *work, struct error *(*run)(void *context),
		      void *context)
{
	*work = (struct background_work){ .run = run, .context = context };
	work->has_thread = thread_create(&work->thread, THREAD_DEFAULT_STACK, run_work, work) == 0;
	if (!work->has_thread)
		run_work(work);
}

struct error *background_finish(struct background_work *work)
{
	if (work->has_thread)
		pthread_join(work->thread, NULL);
	work->has_thread = false;
	return TAKE(work->result);
}
