// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * Proves that what is read now is what a sample saw earlier.
 *
 * HotSpot frees compiled code and classes, and reuses their memory. But it must first find out that
 * no thread is running them, which takes whole cycles of its sweeper or its garbage collector, and
 * it counts those cycles. So what ran at a time is still in place if the counters have moved by too
 * little since a reading that was taken before that time.
 *
 * When an agent redefines a class, its old methods are freed though no class is unloaded. That
 * happens at the same safepoint or, if they are still running then, at any later one.
 *
 * Times are on CLOCK_MONOTONIC.
 */
#pragma once

#include "libstack/runtimes/hotspot/layout.h"

struct cycle_counter {
	uint64_t address; /* 0 if there is no counter */
	uint64_t value;
	uint32_t safe_steps;	 /* it can rise by this much before anything is reused */
	uint64_t at_value_since; /* the first reading that gave `value` */
	uint64_t safe_since;	 /* the first that gave at least `value` less `safe_steps` */
};

/* Until the JVM may have redefined a class, the safepoints are not read and prove all times. */
struct redefinition_watch {
	struct cycle_counter count;
	uint64_t flag_address; /* if there is no count, a bool that is set before the first */
	bool has_begun;
	struct cycle_counter safepoints; /* `safe_steps` is one safepoint */
};

struct reclaim_watch {
	struct cycle_counter code;
	struct cycle_counter code_too;	  /* either one is proof enough */
	struct cycle_counter collections; /* only with a sweeper */
	struct cycle_counter classes;
	struct redefinition_watch redefinitions;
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
	return MAX(watch->classes.safe_since, watch->redefinitions.safepoints.at_value_since);
}

/*
 * A method that was running at this time or later, and is still found at its address, has been
 * there throughout. Another would have had to take its place, and then be freed in turn.
 */
static inline uint64_t reclaim_same_method_since(const struct reclaim_watch *watch)
{
	const struct redefinition_watch *redefinitions = &watch->redefinitions;
	uint64_t since = MIN(redefinitions->count.safe_since, redefinitions->safepoints.safe_since);
	return MAX(since, watch->classes.safe_since);
}

/*
 * Compiled code that was running at this time or later had not been freed by the last poll. It can
 * be freed sooner if its class is unloaded, and one sweep sooner if a collection finds that it
 * refers to a dead object.
 */
static inline uint64_t reclaim_code_safe_since(const struct reclaim_watch *watch)
{
	uint64_t dead_objects = MIN(watch->collections.safe_since, watch->code.at_value_since);
	uint64_t code = MAX(watch->code.safe_since, dead_objects);

	code = MIN(code, watch->code_too.safe_since);
	return MAX(code, watch->classes.safe_since);
}
