// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A process to attach to. It takes one order from each line of its input, until that ends, and
 * answers each with the id of the thread that carried it out.
 *   alpha MS, beta MS   burn
 *   faults N            take exactly N page faults in touch()
 *   thread N, child N   the same, in a new thread or process
 *   load PATH, run MS   load a library built from library.c, and burn in it
 *   sleepers N          start threads that do nothing
 *   brief N             run threads, one after another, that each burn 0.3 ms
 *   flood N             map code N times
 *   churn               from now on, start short threads non-stop between orders
 *   hide                forbid tracing by ordinary users
 *   fork                a child takes the later orders, and this process waits for it
 *   daemon              the same, but this process ends
 *   retire              a new thread takes the later orders, and this one ends
 */
#include "burn.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static BURNER(decoy_before)
static BURNER(alpha)
static BURNER(beta)

static void (*run)(unsigned, unsigned);
static int is_churning;

static DISTINCT __attribute__((aligned(64))) void touch(volatile char *page)
{
	*page = 1;
}

static void *take_faults(void *count)
{
	char *page = map_page(PROT_READ | PROT_WRITE);

	/* The fault that brings in touch() itself must not be one of its own. */
	(void)*(const volatile char *)touch;
	for (unsigned left = number(count); left; left--) {
		touch(page);
		REQUIRE(madvise(page, 1, MADV_DONTNEED) == 0);
	}
	munmap(page, 1);
	dprintf(STDOUT_FILENO, "%d\n", gettid());
	return NULL;
}

static void *return_at_once(void *unused)
{
	return unused;
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

static void *burn_briefly(void *unused)
{
	while (cpu_microseconds() < 300)
		continue;
	return unused;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
	return thread;
}

static void *serve(void *unused);

/* These answer for themselves. Returns 0 for any other order. */
static int delegate(const char *order, char *argument)
{
	if (strcmp(order, "faults") == 0) {
		take_faults(argument);
	} else if (strcmp(order, "thread") == 0) {
		pthread_join(start(take_faults, argument), NULL);
	} else if (strcmp(order, "child") == 0) {
		if (fork() == 0)
			_exit(take_faults(argument) != NULL);
		wait(NULL);
	} else if (strcmp(order, "retire") == 0) {
		start(serve, NULL);
		pthread_exit(NULL);
	} else {
		return 0;
	}
	return 1;
}

static void obey(const char *order, const char *argument)
{
	unsigned amount = number(argument);

	if (strcmp(order, "alpha") == 0) {
		alpha(amount);
	} else if (strcmp(order, "beta") == 0) {
		beta(amount);
	} else if (strcmp(order, "load") == 0) {
		void *library = dlopen(argument, RTLD_NOW);
		REQUIRE(library != NULL);
		run = (void (*)(unsigned, unsigned))dlsym(library, "run");
	} else if (strcmp(order, "run") == 0) {
		REQUIRE(run != NULL);
		run(amount, 0);
	} else if (strcmp(order, "sleepers") == 0) {
		while (amount--)
			start(sleep_for_ever, NULL);
	} else if (strcmp(order, "brief") == 0) {
		while (amount--)
			pthread_join(start(burn_briefly, NULL), NULL);
	} else if (strcmp(order, "flood") == 0) {
		while (amount--)
			munmap(map_page(PROT_READ | PROT_EXEC), 1);
	} else if (strcmp(order, "churn") == 0) {
		is_churning = 1;
	} else if (strcmp(order, "hide") == 0) {
		REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
	} else if (strcmp(order, "fork") == 0) {
		if (fork() != 0)
			_exit(wait(NULL) < 0);
	} else {
		REQUIRE(strcmp(order, "daemon") == 0);
		if (fork() != 0)
			_exit(0);
	}
}

static void *serve(void *unused)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	dprintf(STDOUT_FILENO, "%d\n", gettid());
	for (char line[4096];;) {
		while (is_churning && poll(&input, 1, 0) == 0)
			pthread_join(start(return_at_once, NULL), NULL);
		if (!fgets(line, sizeof(line), stdin))
			exit(0);

		line[strcspn(line, "\n")] = '\0';
		char *argument = line + strcspn(line, " ");
		if (*argument)
			*argument++ = '\0';
		if (!delegate(line, argument)) {
			obey(line, argument);
			dprintf(STDOUT_FILENO, "%d\n", gettid());
		}
	}
	return unused;
}

int main(void)
{
	serve(NULL);
	return 0;
}
