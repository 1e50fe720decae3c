// SPDX-License-Identifier: GPL-3.0-or-later
/* Fits events to what the kernel allows. The kernel is a parameter, so that tests can play it. */
#pragma once

#include "collector/events/event.h"

struct event_host {
	int (*probe)(const struct perf_event_attr *attr, int cpu); /* as event_probe() */
	uint64_t (*cpu_khz)(void);
	uint64_t max_sample_rate;
};

/*
 * Tries each event on this process, and adapts the list to what the kernel allows: cpu-clock for
 * cycles where there is no PMU, and user mode alone where kernel mode is refused and was not
 * asked for by name. Fails, with the cause and the remedy, for an event that still does not open.
 */
MUST_CHECK struct error *event_list_adapt(struct event_list *list);

/* event_list_adapt(), on `host`. */
MUST_CHECK struct error *event_list_adapt_to(struct event_list *list,
					     const struct event_host *host);
