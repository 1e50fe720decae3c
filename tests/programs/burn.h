// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the profiled programs share. To "burn" is to spend a set amount of thread CPU time in one
 * function. A function whose name contains "decoy" never runs, and must never get a sample.
 *
 * With -DPAGE_FAULTS, a burn takes one page fault in that function in place of each millisecond.
 */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Keeps a function from being inlined, cloned, dropped, or folded with an equal one. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline, used))
#else
#define DISTINCT __attribute__((noipa, used))
#endif

#define INLINE __attribute__((always_inline)) inline

/* Tests choose a function's name with -DHOT=NAME. */
#ifndef HOT
#define HOT alpha
#endif

#define REQUIRE(condition) require(condition, #condition)

static inline void require(int holds, const char *condition)
{
	if (holds)
		return;
	perror(condition);
	exit(EXIT_FAILURE);
}

/* Makes the compiler compute a value that nothing uses. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static inline void *map_page(int protection)
{
	void *page = mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(page != MAP_FAILED);
	return page;
}

static inline void print_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	REQUIRE(maps != NULL);
	for (int byte; (byte = getc(maps)) != EOF;)
		putchar(byte);
	fclose(maps);
}

static inline unsigned number(const char *text)
{
	return (unsigned)strtoul(text, NULL, 0);
}

static inline uint64_t cpu_microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Long enough that reading the clock afterwards hardly shows in a profile. */
static INLINE void spin(void)
{
	for (unsigned turns = 200000; turns; turns--)
		__asm__ volatile("" : "+r"(turns));
}

/*
 * When a hypervisor stalls the CPU without telling the kernel, the thread's clock runs on, but the
 * whole stall gives a single sample. So one step of a burn counts for no more than this.
 */
#define MAX_STEP_MICROSECONDS 2000

struct stopwatch {
	uint64_t last_reading;
	uint64_t elapsed;
};

static inline uint64_t stopwatch_read(struct stopwatch *watch)
{
	uint64_t step = cpu_microseconds() - watch->last_reading;
	watch->last_reading += step;
	return watch->elapsed += step < MAX_STEP_MICROSECONDS ? step : MAX_STEP_MICROSECONDS;
}

#define REPEAT_FOR(milliseconds)                                  \
	for (struct stopwatch watch_ = { cpu_microseconds(), 0 }; \
	     stopwatch_read(&watch_) < (uint64_t)(milliseconds)*1000;)

#ifdef PAGE_FAULTS

/* Unmaps the page of the last step. Unless the burn is over, maps one that has not been touched. */
static DISTINCT char *next_page(char *last, unsigned steps_left)
{
	if (last)
		REQUIRE(munmap(last, 1) == 0);
	if (!steps_left)
		return NULL;
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(page != MAP_FAILED);
	return (char *)page;
}

/* Defines `void name(unsigned count)`. */
#define BURNER(name)                                                        \
	DISTINCT void name(unsigned count)                                  \
	{                                                                   \
		for (char *page = NULL; (page = next_page(page, count--));) \
			(void)*(volatile char *)page;                       \
	}

#else

/* Defines `void name(unsigned milliseconds)`. */
#define BURNER(name)                              \
	DISTINCT void name(unsigned milliseconds) \
	{                                         \
		REPEAT_FOR(milliseconds)          \
			spin();                   \
	}

#endif
