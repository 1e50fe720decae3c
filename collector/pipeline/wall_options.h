// SPDX-License-Identifier: GPL-3.0-or-later
/* What a struct wall_clock is created with. */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/timeline.h"
#include "libmaps/cgroups.h"

/* What became of a sample. */
struct counted_sample {
	bool is_repeatable; /* the same stack gets `key` until the tables are reset */
	struct sample_key key;
	size_t used_stack_bytes; /* how much of the dump it needed; set with `is_repeatable` */
};

/* What these point to must outlive the clock. */
struct wall_clock_options {
	uint64_t interval;     /* in nanoseconds */
	bool ticks_in_kernel;  /* without this, no tick stands for the time that runs there */
	bool has_thread_times; /* RECORD_THREAD_TIMES come in place of RECORD_SWITCH */
	struct timeline *timeline;
	struct cgroups *cgroups; /* NULL if the threads do not run here and now */

	/* Resolves and counts a RECORD_SAMPLE, now or once its images are loaded. */
	struct error *(*count)(void *context, const struct record *record,
			       struct counted_sample *counted);
	void *context;
};
