// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the profiled programs share. To "burn" is to spend a set amount of thread CPU time in one
 * function. A function whose name contains "decoy" never runs, and must never get a sample.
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

#define REPEAT_FOR(milliseconds)                                                 \
	for (uint64_t end_ = cpu_microseconds() + (uint64_t)(milliseconds)*1000; \
	     cpu_microseconds() < end_;)

/* Defines `void name(unsigned milliseconds)`. */
#define BURNER(name)                              \
	DISTINCT void name(unsigned milliseconds) \
	{                                         \
		REPEAT_FOR(milliseconds)          \
			spin();                   \
	}
