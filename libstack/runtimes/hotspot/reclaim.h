// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * Proves that what is read now is what a sample saw earlier.
 *
 * HotSpot frees compiled code and classes, and reuses their memory. But it must first find out that
 * no thread is running them, which takes whole cycles of its sweeper or its garbage collector, and
 * it counts those cycles. So what ran at a time is still in place if the counters have moved by too
 * little since a reading that was taken before that time.
 *
 * Times are on CLOCK_MONOTONIC.
 */
#pragma once

#include "libstack/runtimes/hotspot/layout.h"

struct cycle_counter {
	uint64_t address; /* 0 if there is no counter */
	uint64_t value;
	uint32_t safe_steps;	 /* it can rise by this much, 0 or 1, before anything is reused */
	uint64_t at_value_since; /* the first reading that gave `value` */
	uint64_t safe_since;	 /* the first that gave at least `value` less `safe_steps` */
};

struct reclaim_watch {
	struct cycle_counter code;
	struct cycle_counter code_too; /* either one is proof enough */
	struct cycle_counter classes;
	uint64_t polled_at; /* just before the last reading that succeeded */
};

/* Chooses the counters that this JVM has. */
void reclaim_watch_init(struct reclaim_watch *watch, const struct hotspot_library *library,
			const struct hotspot_layout *layout, unsigned version);

/* Reads the counters. Fails, and changes nothing, if the process cannot be read. */
MUST_CHECK bool reclaim_watch_poll(struct reclaim_watch *watch, struct remote_memory *memory);

/* A method that was running at this time or later had not been freed by the last poll. */
static inline uint64_t reclaim_methods_safe_since(const struct reclaim_watch *watch)
{
	return watch->classes.safe_since;
}

/* The same for compiled code, which can be freed sooner if its class is unloaded. */
static inline uint64_t reclaim_code_safe_since(const struct reclaim_watch *watch)
{
	uint64_t code = MIN(watch->code.safe_since, watch->code_too.safe_since);
	return MAX(code, watch->classes.safe_since);
}
