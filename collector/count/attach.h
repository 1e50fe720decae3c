// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens counters on what the options name, and knows when the tasks among that have ended. */
#pragma once

#include "collector/count/counters.h"
#include "collector/count/options.h"
#include "collector/live/ring.h"

/*
 * A counter cannot be polled, so each thread also gets an event that counts nothing. The kernel
 * hangs that up when the thread and all its heirs have ended, provided that it has a ring.
 */
struct watch {
	VECTOR(int) fds; /* of those that have not ended */
	struct ring ring;
	int cpu;
	bool is_active;
};

/* `watch` starts as all zeroes. `command` is the process that waits to exec, if there is one. */
MUST_CHECK struct error *count_attach(const struct count_options *options, int command,
				      struct counters *counters, struct watch *watch);

/* Waits until `other` can be read, a task ends or the time is up. */
MUST_CHECK struct error *watch_wait(struct watch *watch, int other, uint64_t nanoseconds);

static inline bool watch_is_over(const struct watch *watch)
{
	return watch->is_active && !watch->fds.count;
}

void watch_deinit(struct watch *watch);
