// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Converts the timestamps of a recording from this machine to wall-clock times, to compare them
 * with a file's ctime. It assumes that the recording is from the current boot. For an earlier boot
 * the result is too late, so it can prove that a file has changed, but not that it is unchanged.
 */
#pragma once

#include <stdbool.h>

#include "libbase/clock.h"

enum record_clock_kind {
	RECORD_CLOCK_FOREIGN, /* another machine's */
	RECORD_CLOCK_PERF,    /* the scheduler's, which perf uses by default */
	RECORD_CLOCK_POSIX,   /* `id`, as chosen by `perf record -k` */
	RECORD_CLOCK_UNKNOWN, /* perf's or CLOCK_MONOTONIC: text does not say */
};

/* All zeroes is another machine's clock. */
struct record_clock {
	enum record_clock_kind kind;
	clockid_t id;

	bool was_read;
	uint64_t reading;   /* 0 if the clock cannot be read */
	uint64_t wall_time; /* at that reading */
};

/* `id` matters only for RECORD_CLOCK_POSIX. */
void record_clock_init(struct record_clock *clock, enum record_clock_kind kind, clockid_t id);

/* The latest wall-clock time that a record's time can stand for, or UINT64_MAX if it is unknown. */
uint64_t record_clock_to_wall(struct record_clock *clock, uint64_t time);
