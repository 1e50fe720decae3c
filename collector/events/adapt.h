// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Adapts events to what the kernel allows. The kernel is reached through this struct, so that tests
 * can mock it.
 */
#pragma once

#include "collector/events/event.h"

struct event_host {
	int (*probe)(const struct perf_event_attr *attr, int cpu); /* as event_probe() */
	uint64_t (*cpu_khz)(void);
	uint64_t max_sample_rate;
};

/*
 * Opens each event on this process as a test. Without a PMU, cycles falls back to cpu-clock. If
 * kernel mode is denied and the user did not ask for it explicitly, the event gets exclude_kernel.
 * Precision and core types are fitted to what opens. CPU-wide events cannot be tested this way.
 * An event that still does not open is an error, with its cause and a hint.
 */
MUST_CHECK struct error *event_list_adapt(struct event_list *list);

/* event_list_adapt(), on `host`. */
MUST_CHECK struct error *event_list_adapt_to(struct event_list *list,
					     const struct event_host *host);
