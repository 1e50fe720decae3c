// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Each thread's event starts its period afresh, so a thread that lives for less than one period
 * gets almost no samples, and the kernel reports no loss. This detects that by comparing the number
 * of samples with the CPU time used.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/pipeline/pipeline.h"

/* Adds a note if the flushed samples fall well short of `cpu_time`, in nanoseconds. */
MUST_CHECK struct error *coverage_check(struct pipeline *pipeline, const struct event_list *events,
					uint64_t cpu_time);
