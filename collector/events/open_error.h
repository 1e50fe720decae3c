// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Explains why perf_event_open() failed. The system's settings are first read into a struct
 * perf_policy, so that tests can supply their own.
 */
#pragma once

#include <sys/types.h>

#include "collector/events/event.h"
#include "libbase/buffer.h"

struct perf_policy {
	bool is_supported;     /* the kernel has perf events, as far as /proc shows */
	bool is_privileged;    /* CAP_PERFMON or CAP_SYS_ADMIN, in the initial user namespace */
	bool has_only_perfmon; /* the first of those without the second */
	bool is_root;	       /* euid is 0, with or without capabilities */
	bool has_filter;       /* a seccomp filter is in force */
	bool has_core_pmu;     /* the kernel drives hardware counters */
	bool target_is_ours;   /* the process to be watched, if any, belongs to this user */
	int paranoid;
	uint64_t max_sample_rate;
	uint64_t open_files; /* the soft limit */
};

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

/* The value of kernel.perf_event_max_sample_rate. */
uint64_t perf_max_sample_rate(void);

/* The value of kernel.perf_event_max_stack: how many frames the kernel puts in a callchain. */
uint32_t perf_max_stack(void);

/* The error for a `rate` in Hz that is above `max`, the value of that setting. */
RETURNS_ERROR struct error *sample_rate_error(const char *name, uint64_t rate, uint64_t max);

/* Whether this user may watch all processes, as --system-wide does. */
bool perf_allows_system_wide(void);

/* If any event was denied kernel mode, appends a line with the `effect`, the cause and a hint. */
MUST_CHECK struct error *note_hidden_kernel_mode(const struct event_list *list, const char *effect,
						 struct buffer *note);
