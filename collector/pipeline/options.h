// SPDX-License-Identifier: GPL-3.0-or-later
/* What a pipeline is created with. */
#pragma once

#include "collector/pipeline/metadata.h"
#include "collector/pipeline/record.h"
#include "collector/pipeline/sample_filter.h"
#include "libmaps/kernel/recorded.h"

struct cpu;

/* Is called for each record as it is added, before the records are put in time order. */
struct record_observer {
	struct error *(*on_record)(void *context, const struct record *record);
	void *context;
};

/* A live process that has an interpreter. */
struct interpreter_process {
	struct task_ids ids; /* with a thread that is likely to be alive */
	const char *program; /* may be NULL */
	const struct runtime_instance *instance;
	bool is_new; /* and otherwise, its samples have lately been lacking their frames */
};

/* How a live source captures the frames of interpreters. */
struct interpreter_options {
	struct error *(*on_process)(void *context, const struct interpreter_process *process);
	void *context;

	/* NULL if running threads have them. Otherwise it tells the user why not, in a clause. */
	const char *advice;
	double samples_per_stop; /* on average, if it stops running threads */
};

/* What these point to must outlive the pipeline. Only `metadata` is required. */
struct pipeline_options {
	const struct run_metadata *metadata; /* its RUN_STACKS asks for stacks */
	const struct cpu *cpu; /* the kernel's; without it, only callchains are used */
	struct sample_filter *filter;
	struct record_observer observer;
	size_t table_bytes; /* the tables are reset at this size; 0 for the default */

	/* For a live recording, whose processes run here and now, so that /proc can fill gaps. */
	bool is_live;
	struct kernel *kernel;
	struct interpreter_options interpreters;

	/* For an import. */
	struct recorded_kernel *recorded_kernel;
	struct image_finder finder;
	bool has_other_clock; /* the samples are not on CLOCK_MONOTONIC, which jitdumps use */
};
