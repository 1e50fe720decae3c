// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Detects when the counted tasks have exited. poll() on an event without a ring buffer always
 * reports POLLHUP, so counters cannot be used for that. Each thread therefore also gets a dummy
 * event that is redirected to a ring. It reports POLLHUP once the thread, and all tasks that
 * inherited the event, have exited.
 */
#pragma once

#include "collector/sources/rings/ring.h"
#include "libbase/vector.h"

/* All zeroes is a watch that is never over. */
struct watch {
	VECTOR(int) fds; /* of those that have not ended */
	struct ring ring;
	bool is_active;
};

MUST_CHECK struct error *watch_init(struct watch *watch);
void watch_deinit(struct watch *watch);

MUST_CHECK struct error *watch_add(struct watch *watch, int tid, bool is_inherited);

/* Forgets all threads. */
void watch_clear(struct watch *watch);

/* Waits until `other` can be read, a task ends or the time is up. */
MUST_CHECK struct error *watch_wait(struct watch *watch, int other, uint64_t nanoseconds);

static inline bool watch_is_over(const struct watch *watch)
{
	return watch->is_active && !watch->fds.count;
}
