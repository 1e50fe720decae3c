// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Loads and attaches the BPF programs of kernel/. Nothing is pinned: the kernel unloads them when
 * the collector's descriptors close, however it ends.
 */
#pragma once

#include "collector/sources/bpf/kernel/abi.h"
#include "libbase/error.h"
#include "libmaps/procfs.h"

struct programs_options {
	struct capture_settings settings;
	size_t ring_bytes;
	const pid_vector *roots; /* for TARGETS_PROCESSES */
};

/* What the programs share with the collector. It lasts as long as they do. */
struct programs_handles {
	int event_program_fd;
	int ring_fd;
	int threads_fd;
	int pythons_fd;
	struct capture_python *python;
	const volatile struct capture_counters *counters;
	volatile bool *is_paused;
};

struct programs;

/* Finds the usual reasons why programs_load() would fail, at almost no cost. */
MUST_CHECK struct error *programs_check_kernel(void);

/* Under wall-clock time, they follow the scheduler from here on. */
MUST_CHECK struct error *programs_load(const struct programs_options *options,
				       struct programs **programs);

/* Takes NULL too. */
void programs_destroy(struct programs *programs);

struct programs_handles programs_get_handles(const struct programs *programs);

/* Visits every task, to follow those that are targets and drop those that no longer are. */
MUST_CHECK struct error *programs_scan_tasks(const struct programs *programs);
