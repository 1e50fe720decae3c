// SPDX-License-Identifier: GPL-3.0-or-later
/* The intervals of --by time, or of a timeline, that have samples. */
#pragma once

#include "report/data/time_axis.h"
#include "report/data/wall_range.h"

struct interval {
	uint64_t start;				       /* in nanoseconds from the first sample */
	char seconds[sizeof("18446744073.709551615")]; /* the same as a decimal */

	/* Its start by the wall clock. These are empty where there is no link. */
	uint64_t wall_time;
	struct wall_text utc;
	struct wall_text local;
};

/* All zeroes is empty. An interval's id is its index. */
typedef TABLE(uint64_t, struct interval) interval_table;

/* A round length that gives a timeline enough intervals, and no finer than the times are. */
uint64_t intervals_choose_length(const struct time_axis *axis);

/* Finds or adds the interval of `length` that holds `time`, which is by the clock of `link`. */
MUST_CHECK struct error *intervals_find(interval_table *intervals, const struct time_axis *axis,
					uint64_t length, clock_link_id link, uint64_t time,
					uint32_t *id);
