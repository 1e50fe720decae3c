// SPDX-License-Identifier: GPL-3.0-or-later
/* Events to sample or count, and how each PMU encodes them. */
#pragma once

#include <linux/perf_event.h>

#include "libbase/clock_event.h"
#include "libbase/vector.h"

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
	uint64_t config3; /* of all its encodings: see event_open_with_config3() */
	uint32_t unit_mask;
	char *unit_mask_name;	  /* NULL if there is none */
	bool kernel_refused;	  /* exclude_kernel was set because permission was denied */
	bool kernel_required;	  /* the user asked for kernel mode explicitly */
	bool wants_max_precision; /* adapt.h sets precise_ip to the highest that opens */
	bool is_cpu_wide;	  /* it counts for a package or device, and opens only for a CPU */
	double scale; /* a count times this is a number of `unit`; 0 if there is neither */
	char *unit;   /* "" if there is only a scale, and NULL if there is neither */
	VECTOR(struct event_encoding) encodings; /* one for each core type, or uncore PMU */
};

struct event_list {
	VECTOR(struct event) events;
	bool fell_back; /* cycles is not available, and was replaced by cpu-clock */
};

void event_deinit(struct event *event);
void event_list_deinit(struct event_list *list);

MUST_CHECK struct error *event_add_encoding(struct event *event, const struct perf_event_attr *attr,
					    const cpu_vector *cpus);

/* Sets the description and the name, to which it adds the mode of the first encoding. */
MUST_CHECK struct error *event_set_labels(struct event *event, const char *name,
					  const char *description);

/* Whether it is one of the kernel's generic hardware events, such as cycles. */
static inline bool event_attr_is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* On a hybrid CPU, the upper half of a generic event's config says which PMU is meant. */
static inline void event_attr_set_core_type(struct perf_event_attr *attr, uint32_t pmu_type)
{
	attr->config |= (uint64_t)pmu_type << 32;
}

/* Whether the event counts nanoseconds. */
static inline bool event_attr_is_clock(const struct perf_event_attr *attr)
{
	return is_clock_event(attr->type, attr->config);
}

static inline bool event_attr_is_cycles(const struct perf_event_attr *attr)
{
	return is_cycles_event(attr->type, attr->config);
}
