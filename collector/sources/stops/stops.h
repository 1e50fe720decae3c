// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Captures the interpreted frames of running threads where BPF cannot, by stopping them briefly. It
 * keeps a tracer for each process, and passes their stops to the pipeline, which gives their stacks
 * to the samples: see stopped_threads.h there.
 */
#pragma once

#include "collector/pipeline/pipeline.h"

/* On average, in each second of a thread's CPU time. */
enum {
	MAX_STOPS_PER_SECOND = 499
};

struct stops_options {
	uint64_t samples_per_second;
	size_t stack_bytes; /* 0 for the default */
	bool is_enabled;
	bool samples_kernel;
	bool is_wall;
};

struct stops;

MUST_CHECK struct error *stops_create(struct stops_options options, struct stops **stops);

/* Detaches from every process. Accepts NULL. */
void stops_destroy(struct stops *stops);

double stops_samples_per_stop(const struct stops *stops);

MUST_CHECK struct error *stops_add_process(struct stops *stops,
					   const struct interpreter_process *process);

void stops_set_enabled(struct stops *stops, bool is_enabled);

/* Gives `add` a RECORD_STOP for each stop so far, and notes the tracers' problems. */
MUST_CHECK struct error *stops_read(struct stops *stops, struct pipeline *pipeline,
				    struct error *(*add)(void *context, struct record *record),
				    void *context);
