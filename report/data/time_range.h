// SPDX-License-Identifier: GPL-3.0-or-later
/* The argument of --time. It counts microseconds, since those are what `hotbin script` prints. */
#pragma once

#include "libbase/clock.h"
#include "libbase/error.h"

#define MICROSECONDS_PER_SECOND UINT64_C(1000000)

struct time_bound {
	uint64_t microseconds;
	bool is_given;
	bool is_relative; /* to the first sample */
};

/* Both ends are included. All zeroes is all time. */
struct time_range {
	const char *text; /* as it was typed, or NULL */
	struct time_bound from;
	struct time_bound to;
};

/* Reads "FROM-TO". `text` must outlive the range. */
MUST_CHECK struct error *time_range_parse(struct time_range *range, const char *text);

/*
 * Returns a negative number if `time` is before the range, a positive one if it is after it, and
 * else 0. `offset` is the same time, counted from the first sample. Both are in microseconds.
 */
int time_range_compare(const struct time_range *range, uint64_t time, uint64_t offset);
