// SPDX-License-Identifier: GPL-3.0-or-later
/* Scales counter readings to estimate the counts without multiplexing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The layout of read(2). For a task, the two times advance only while it is on a CPU. */
struct counter_reading {
	uint64_t value;
	uint64_t enabled; /* time_enabled, in nanoseconds */
	uint64_t running; /* time_running: the part of that in which it had a counter */
};

struct counter_reading reading_since(struct counter_reading now, struct counter_reading before);

/* Combines one task's readings from two core types. Both were enabled for the whole time. */
struct counter_reading reading_join_cores(struct counter_reading one, struct counter_reading other);

/* The sum of one event over any number of threads or CPUs. All zeroes is an empty sum. */
struct total {
	struct counter_reading raw;
	uint64_t scaled;	   /* the sum of the readings, each scaled separately */
	uint64_t not_counted_time; /* time_enabled of readings that never ran */

	/*
	 * The event is missing from some core types. A task's time on those cannot be told from
	 * multiplexing, and says nothing about the count, so the total is not scaled.
	 */
	bool is_partial;
};

void total_add(struct total *total, struct counter_reading reading);

/* False if the event was enabled but never had a counter. A task that never ran counts as 0. */
bool total_is_counted(const struct total *total);
bool total_is_scaled(const struct total *total);
uint64_t total_estimate(const struct total *total);

/* The share of the time that was counted, in hundredths of a percent, rounded down. */
uint64_t total_share(const struct total *total);
