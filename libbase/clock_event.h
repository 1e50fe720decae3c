// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's events that count time or cycles. */
#pragma once

#include <linux/perf_event.h>

#include "libbase/macros.h"

/* Whether the event with this type and config of perf_event_attr counts nanoseconds. */
static inline bool is_clock_event(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_SOFTWARE &&
	       (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a hybrid CPU, the upper half of the config names a PMU. */
static inline bool is_cycles_event(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_HARDWARE && (uint32_t)config == PERF_COUNT_HW_CPU_CYCLES;
}
