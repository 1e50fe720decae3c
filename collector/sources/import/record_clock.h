// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns the times in a recording of this machine into wall-clock times, to compare them with a
 * file's change time. It assumes that the recording is of the present boot. For one of an earlier
 * boot the result is too late, so it can show that a file has changed but not that it has not.
 */
#pragma once

#include <stdbool.h>

#include "libbase/clock.h"

/* Set `kind` and `id`, and zero the rest. */
struct record_clock {
	enum {
		RECORD_CLOCK_FOREIGN, /* another machine's */
		RECORD_CLOCK_PERF,    /* the scheduler's, which perf uses by default */
		RECORD_CLOCK_POSIX,   /* `id`, as chosen by `perf record -k` */
		RECORD_CLOCK_UNKNOWN, /* perf's or CLOCK_MONOTONIC: text does not say */
	} kind;
	clockid_t id;

	bool was_read;
	uint64_t reading;   /* 0 if the clock cannot be read */
	uint64_t wall_time; /* at that reading */
};

/* The latest wall-clock time that a record's time can stand for, or UINT64_MAX if it is unknown. */
uint64_t record_clock_to_wall(struct record_clock *clock, uint64_t time);
