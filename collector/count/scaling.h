// SPDX-License-Identifier: GPL-3.0-or-later
/* From what the kernel's counters read to what would have been counted with no multiplexing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As read(2) gives it. A task's times pass only while it is on a CPU. */
struct counter_reading {
	uint64_t value;
	uint64_t enabled; /* nanoseconds for which the event was wanted */
	uint64_t running; /* those for which it had a counter */
};

struct counter_reading reading_since(struct counter_reading now, struct counter_reading before);

/* Joins one task's readings from two kinds of core. Each was enabled throughout. */
struct counter_reading reading_join_cores(struct counter_reading one, struct counter_reading other);

/* One event over any number of threads or CPUs. All zeroes is a sum of none. */
struct total {
	struct counter_reading raw;
	uint64_t scaled;  /* each reading by its own share, since their rates differ */
	uint64_t starved; /* the enabled time of those that never had a counter */
};

void total_add(struct total *total, struct counter_reading reading);

/* False if nothing is known. A task that never ran is known to have had no events. */
bool total_is_counted(const struct total *total);
bool total_is_scaled(const struct total *total);
uint64_t total_estimate(const struct total *total);

/* The share of the time that was counted, in hundredths of a percent, rounded down. */
uint64_t total_share(const struct total *total);
