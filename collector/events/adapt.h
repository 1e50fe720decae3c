// SPDX-License-Identifier: GPL-3.0-or-later
/* Fits events to what the kernel allows. The kernel is a parameter, so that tests can play it. */
#pragma once

#include "collector/events/event.h"

struct event_host {
	/* Returns 0 if the event opens on this process, or else an errno value. */
	int (*probe)(const struct perf_event_attr *attr, int cpu);
	uint64_t (*cpu_khz)(void);
	uint64_t max_sample_rate;
};

/* The real kernel's `probe`. */
int event_probe(const struct perf_event_attr *attr, int cpu);

/* event_list_adapt(), on `host`. */
MUST_CHECK struct error *event_list_adapt_to(struct event_list *list,
					     const struct event_host *host);
