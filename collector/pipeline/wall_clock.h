// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns the elapsed time of threads into samples, for an EVENT_WALL.
 *
 * Durations are exact. They come from a record of each context switch, or from totals that a BPF
 * program keeps. Each state of each thread earns one sample for each interval that it lasts
 * (thread_times.h), and that sample is then given a stack:
 *
 * - running time gets that of the next tick of the CPU clock;
 * - a wait gets the stack that BPF copied when it ended, or a snapshot that was taken during it;
 * - time that has neither is counted under NO_STACK_NAME.
 *
 * So the samples of a thread add up to its lifetime, whatever stacks are missing. A wait that goes
 * on is counted at each checkpoint, for the part that has passed.
 */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/snapshot.h"
#include "libmaps/cgroups.h"

/* What became of a sample. */
struct counted_sample {
	bool is_repeatable; /* the same stack would get the same key, until the profile is replaced
			     */
	struct sample_key key;
	size_t used_stack_bytes; /* how much of the dump it needed; set with `is_repeatable` */
};

/* What these point to must outlive the clock. */
struct wall_clock_options {
	uint64_t interval;     /* in nanoseconds */
	bool ticks_in_kernel;  /* without this, no tick stands for the time that runs there */
	bool has_thread_times; /* RECORD_THREAD_TIMES come in place of RECORD_SWITCH */
	struct profile *profile;
	struct cgroups *cgroups; /* NULL if the threads do not run here and now */

	/* Resolves and counts a RECORD_SAMPLE, now or once its images are loaded. */
	struct error *(*count)(void *context, const struct record *record,
			       struct counted_sample *counted);
	void *context;
};

struct wall_clock;

/* Returns NULL without memory. Time is not counted until a CHECKPOINT_RESUME. */
struct wall_clock *wall_clock_create(struct wall_clock_options options);

/* Takes NULL too. */
void wall_clock_destroy(struct wall_clock *wall);

/* Takes every record, in time order. Samples reach the profile only through this. */
MUST_CHECK struct error *wall_clock_on_record(struct wall_clock *wall, struct record *record);

/* Drops every id. Call it when the profile is replaced. */
void wall_clock_reset(struct wall_clock *wall);
