// SPDX-License-Identifier: GPL-3.0-or-later
/* What a sampler is asked for, which also decides the sizes of its rings. */
#pragma once

#include "collector/sources/source.h"

/* The kernel writes its own sample, which has no stack, only where the program has no room. */
struct sample_program {
	int fd;
	int ready_fd; /* becomes readable, edge-triggered, when a batch of its records is waiting */
};

struct sampler_options {
	const struct event_list *events; /* must outlive the sampler */
	const cpu_vector *cpus;		 /* where to take samples; likewise */
	bool samples_new_cpus;		 /* and on those that come online later */
	enum stack_method stacks;
	size_t stack_bytes;	/* 0 chooses a size to fit the rings */
	bool reports_data_maps; /* perf cannot unwind a raw file's stacks without them */
	bool reports_switches;	/* PERF_RECORD_SWITCH, among the samples */

	/* NULL, or a BPF program for each sampling event. `stacks` is then STACKS_NONE. */
	const struct sample_program *program;
};
