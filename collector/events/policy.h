// SPDX-License-Identifier: GPL-3.0-or-later
/* The settings and privileges that decide what perf_event_open() allows. */
#pragma once

#include <sys/types.h>

#include "libbase/macros.h"

/* The highest value of kernel.perf_event_paranoid that allows each thing without privilege. */
enum {
	PARANOID_ALL_PROCESSES = 0,
	PARANOID_KERNEL_MODE = 1,
	PARANOID_USER_MODE = 2,
};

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

/* `target` is the process to be watched, or 0 or -1 for none. */
struct perf_policy perf_policy_read(pid_t target);

/* The value of kernel.perf_event_max_sample_rate. */
uint64_t perf_max_sample_rate(void);

/* The value of kernel.perf_event_max_stack: how many frames the kernel puts in a callchain. */
uint32_t perf_max_stack(void);

/* Whether this user may watch all processes, as --system-wide does. */
bool perf_allows_system_wide(void);
