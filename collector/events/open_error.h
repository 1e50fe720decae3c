// SPDX-License-Identifier: GPL-3.0-or-later
/* Explains why perf_event_open() failed. Tests can supply their own struct perf_policy. */
#pragma once

#include "collector/events/event.h"
#include "collector/events/policy.h"
#include "libbase/buffer.h"

/* A call of perf_event_open(2) that failed. */
struct open_error {
	const char *name;
	const struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int errnum;
};

/* Why event_open() failed with `errnum`: the limit at fault, its value, and the remedy. */
RETURNS_ERROR struct error *event_explain_open_error(const char *name,
						     const struct perf_event_attr *attr, int pid,
						     int cpu, int errnum);

/* The same, under the given policy. */
RETURNS_ERROR struct error *open_error_explain(const struct open_error *open_error,
					       const struct perf_policy *policy);

/* Whether `errnum` says that this machine has no counter for an event. */
bool open_error_means_absent(int errnum);

/* The error for a `rate` in Hz that is above `max`, the value of perf_max_sample_rate(). */
RETURNS_ERROR struct error *sample_rate_error(const char *name, uint64_t rate, uint64_t max);

/* If any event was denied kernel mode, appends a line with the `effect`, the cause and a hint. */
MUST_CHECK struct error *note_hidden_kernel_mode(const struct event_list *list, const char *effect,
						 struct buffer *note);
