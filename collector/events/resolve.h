// SPDX-License-Identifier: GPL-3.0-or-later
/* Resolves a parsed event to its canonical name, description and encoding for each core type. */
#pragma once

#include "collector/events/cpus.h"
#include "collector/events/spec.h"

/*
 * Fills `event`, which starts as all zeroes and needs event_deinit() after a failure too. The rate
 * is the spec's own, and may be none.
 */
MUST_CHECK struct error *event_resolve(struct event *event, struct event_spec *spec,
				       const char *sys);

/*
 * Replaces `event` by cpu-clock on the same CPUs and in the same modes. The period or frequency is
 * not converted.
 */
MUST_CHECK struct error *event_convert_to_cpu_clock(struct event *event);
