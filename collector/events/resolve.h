// SPDX-License-Identifier: GPL-3.0-or-later
/* Gives a parsed event its one name, its description and its encoding for each kind of core. */
#pragma once

#include "collector/events/cpus.h"
#include "collector/events/spec.h"

/*
 * Fills `event`, which starts as all zeroes and needs event_deinit() after a failure too. The rate
 * is the spec's own, and may be none.
 */
MUST_CHECK struct error *event_resolve(struct event *event, struct event_spec *spec,
				       const char *sys);

/* Makes `event` cpu-clock on the same CPUs and in the same modes. Its rate keeps its number. */
MUST_CHECK struct error *event_become_cpu_clock(struct event *event);

void event_deinit(struct event *event);
