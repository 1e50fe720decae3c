// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns what the user typed after -e into events, for adapt.h to fit to this machine. Names and
 * encodings come from libpfm4, which is started only for events other than cycles and cpu-clock.
 */
#pragma once

#include <linux/perf_event.h>

#include "libbase/vector.h"

enum {
	DEFAULT_FREQUENCY = 1000
};

/* CPU numbers in ascending order. */
typedef VECTOR(int) cpu_vector;

/* How one PMU counts an event. */
struct event_encoding {
	/*
	 * Has the size, the type, the configs, precise_ip, the exclude_ bits and the sampling rate.
	 * The rest is zero.
	 */
	struct perf_event_attr attr;
	cpu_vector cpus; /* the online CPUs that the PMU covers, in rising order */
};

struct event {
	char *name; /* canonical, with its unit masks and modes but not its rate */
	char *description;
	uint32_t unit_mask;
	char *unit_mask_name; /* NULL if there is none */
	bool kernel_refused;  /* exclude_kernel was set because permission was denied */
	bool kernel_required; /* the user asked for kernel mode explicitly */
	VECTOR(struct event_encoding) encodings; /* several on a hybrid CPU */
};

struct event_list {
	VECTOR(struct event) events;
	bool fell_back; /* cycles is not available, and was replaced by cpu-clock */
};

struct event_request {
	const char *const *specs; /* the argument of each -e: a comma list */
	size_t spec_count;	  /* 0 asks for the default event */
	uint32_t frequency;	  /* for events that give no rate; 0 asks for the default */
	bool counting;		  /* for `hotbin count`: no rate, and names stay as typed */
	const char *sys;	  /* NULL, or a fake /sys for tests */
};

/* Only parses and encodes. The list needs event_list_deinit() after a failure too. */
MUST_CHECK struct error *event_list_parse(struct event_list *list,
					  const struct event_request *request);

void event_list_deinit(struct event_list *list);

/* Whether the event counts nanoseconds. */
static inline bool event_attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a hybrid CPU, the upper half of the config names a PMU. */
static inline bool event_attr_is_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
}
