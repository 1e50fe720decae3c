// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Waits in the ways that its arguments name, one after another: waits KIND MILLISECONDS...
 *
 * Each kind waits inside the function "wait_on_KIND". For each, it prints a line with the kind, the
 * time that the function took, the CPU time that it used and the time that it waited for a CPU, in
 * milliseconds.
 */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The empty statement after each call keeps it from being a jump. */
#define KEEP_FRAME() __asm__ volatile("")

enum {
	ROUNDS = 4,
	CROWD = 2000,
	BLOCK_BYTES = 4096,
};

static double milliseconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double now(void)
{
	return milliseconds_on(CLOCK_MONOTONIC);
}

/* 0 if the kernel does not keep count. */
static double queued_milliseconds(void)
{
	char text[128] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);

	if (fd >= 0) {
		REQUIRE(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
	}
	return strtod(strchrnul(text, ' '), NULL) / 1e6;
}

static void sleep_for(double milliseconds)
{
	long nanoseconds = (long)(milliseconds * 1e6);
	struct timespec time = { nanoseconds / 1000000000, nanoseconds % 1000000000 };
	REQUIRE(nanosleep(&time, NULL) == 0);
}

static DISTINCT void wait_on_sleep(double milliseconds)
{
	sleep_for(milliseconds);
	KEEP_FRAME();
}

/* Its argument is a number of naps, however long they take. */
static DISTINCT void wait_on_counted_naps(double count)
{
	for (int i = 0; i < (int)count; i++)
		sleep_for(0.05);
}

static DISTINCT void wait_on_naps(double milliseconds)
{
	for (double end = now() + milliseconds; now() < end;)
		sleep_for(0.05);
}

/* Unlike most calls, this one fails with EINTR after a mere stop by a debugger. */
static DISTINCT void wait_on_epoll(double milliseconds)
{
	struct epoll_event event;
	double began = now();

	REQUIRE(epoll_wait(epoll_create1(0), &event, 1, (int)milliseconds) == 0);
	REQUIRE(now() - began >= milliseconds);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_held;

static void *hold_mutex(void *milliseconds)
{
	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&mutex);
	is_held = 1;
	sleep_for(*(double *)milliseconds);
	is_held = 0;
	pthread_mutex_unlock(&mutex);
	return NULL;
}

static DISTINCT void wait_on_mutex(double milliseconds)
{
	milliseconds /= ROUNDS;
	for (int round = 0; round < ROUNDS; round++) {
		pthread_t holder;
		pthread_create(&holder, NULL, hold_mutex, &milliseconds);
		for (double end = now() + milliseconds; !is_held && now() < end;)
			sleep_for(0.05);
		pthread_mutex_lock(&mutex);
		pthread_mutex_unlock(&mutex);
		pthread_join(holder, NULL);
	}
}

static void *write_slowly(void *context)
{
	const double *arguments = context; /* the pause, and the descriptor */

	pthread_setname_np(pthread_self(), "writer");
	for (int round = 0; round < ROUNDS; round++) {
		sleep_for(arguments[0]);
		REQUIRE(write((int)arguments[1], "", 1) == 1);
	}
	return NULL;
}

static DISTINCT void wait_on_pipe(double milliseconds)
{
	int ends[2];
	pthread_t writer;
	char byte;

	REQUIRE(pipe(ends) == 0);
	double arguments[] = { milliseconds / ROUNDS, ends[1] };
	pthread_create(&writer, NULL, write_slowly, arguments);
	for (int round = 0; round < ROUNDS; round++)
		REQUIRE(read(ends[0], &byte, 1) == 1);
	pthread_join(writer, NULL);
}

static DISTINCT void wait_on_disk(double milliseconds)
{
	static const char block[BLOCK_BYTES];
	int fd = open(".", O_TMPFILE | O_WRONLY | O_DSYNC, 0600);

	for (double end = now() + milliseconds; now() < end;)
		REQUIRE(write(fd, block, sizeof(block)) > 0);
	close(fd); /* this frees the file's blocks, and can take long on a busy disk */
	KEEP_FRAME();
}

static DISTINCT void spin_for(double milliseconds)
{
	for (double end = now() + milliseconds; now() < end;) {
		for (volatile int i = 0; i < 20000; i++)
			continue;
	}
}

static DISTINCT void wait_on_nothing(double milliseconds)
{
	double end = milliseconds_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
	while (milliseconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
		spin_for(1);
}

static void stay_on_this_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* Each new thread waits for the CPU before its first instruction. */
static DISTINCT void wait_on_new_threads(double milliseconds)
{
	stay_on_this_cpu();
	for (double end = now() + milliseconds; now() < end;) {
		pthread_t thread;
		REQUIRE(pthread_create(&thread, NULL, do_nothing, NULL) == 0);
		spin_for(2);
		pthread_join(thread, NULL);
	}
}

static void *sleep_in_rounds(void *milliseconds)
{
	pthread_setname_np(pthread_self(), "sleeper");
	for (int round = 0; round < ROUNDS; round++)
		sleep_for(*(double *)milliseconds / ROUNDS);
	return NULL;
}

/* The threads start a little apart, so that at any moment one of them is about to wake. */
static DISTINCT void wait_on_crowd(double milliseconds)
{
	pthread_t sleepers[CROWD];

	for (int i = 0; i < CROWD; i++) {
		REQUIRE(pthread_create(&sleepers[i], NULL, sleep_in_rounds, &milliseconds) == 0);
		sleep_for(milliseconds / ROUNDS / CROWD);
	}
	for (int i = 0; i < CROWD; i++)
		pthread_join(sleepers[i], NULL);
}

/* It shares one CPU with a second process. */
static DISTINCT void wait_on_cpu(double milliseconds)
{
	stay_on_this_cpu();
	if (fork() == 0) {
		spin_for(milliseconds);
		_exit(0);
	}
	spin_for(milliseconds);
	KEEP_FRAME();
}

/* It says that it is about to wait, and waits until its input ends. */
static DISTINCT void wait_on_input(double unused)
{
	char byte;

	(void)unused;
	printf("%d\n", getpid());
	fflush(stdout);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

static const struct kind {
	const char *name;
	void (*wait)(double milliseconds);
} kinds[] = {
	{ "sleep", wait_on_sleep },
	{ "naps", wait_on_naps },
	{ "epoll", wait_on_epoll },
	{ "mutex", wait_on_mutex },
	{ "pipe", wait_on_pipe },
	{ "disk", wait_on_disk },
	{ "nothing", wait_on_nothing },
	{ "cpu", wait_on_cpu },
	{ "input", wait_on_input },
	{ "counted_naps", wait_on_counted_naps },
	{ "new_threads", wait_on_new_threads },
	{ "crowd", wait_on_crowd },
};

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		const struct kind *kind = kinds;
		while (strcmp(kind->name, argv[i]) != 0)
			REQUIRE(++kind < kinds + sizeof(kinds) / sizeof(*kinds));

		/* Reading the CPU clock lets the scheduler run another thread, so it is outermost.
		 */
		double cpu_before = milliseconds_on(CLOCK_THREAD_CPUTIME_ID);
		double queued_before = queued_milliseconds();
		double began = now();
		kind->wait(number(argv[i + 1]));
		double elapsed = now() - began;
		double queued = queued_milliseconds() - queued_before;
		double cpu = milliseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
		printf("%s %f %f %f\n", kind->name, elapsed, cpu, queued);
		fflush(stdout);
	}
	return 0;
}
