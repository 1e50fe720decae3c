// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: no_cfi COUNT. Burns beneath the C library's code, which in musl has no unwind data: in a
 * callback, a signal handler, a thread and an exit handler.
 */
#include "burn.h"

#include <pthread.h>
#include <signal.h>

#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

static BURNER(in_callback)
static BURNER(in_handler)
static BURNER(in_thread)
static BURNER(at_exit)

static unsigned count;

static DISTINCT int compare(const void *a, const void *b)
{
	in_callback(count);
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void handler(int signal_number)
{
	(void)signal_number;
	in_handler(count); // NOLINT(bugprone-signal-handler)
	NO_TAIL_CALL;
}

static DISTINCT void *worker(void *argument)
{
	in_thread(count);
	return argument;
}

static DISTINCT void last_words(void)
{
	at_exit(count);
	NO_TAIL_CALL;
}

int main(int argc, char **argv)
{
	int values[] = { 2, 1 };
	pthread_t thread;

	REQUIRE(argc == 2);
	count = number(argv[1]);
	qsort(values, 2, sizeof(*values), compare);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	REQUIRE(pthread_create(&thread, NULL, worker, NULL) == 0);
	REQUIRE(pthread_join(thread, NULL) == 0);
	REQUIRE(atexit(last_words) == 0);
	return 0;
}
