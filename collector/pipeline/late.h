// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names generated code late. Its announcement may be written long after its samples: Node keeps 2
 * MB of them in a buffer, and a JVM can write its perf map as it exits.
 *
 * Such a sample is counted at once, under the best names so far, so that a session that is cut
 * short has it. It is also kept here. If better names turn up, it is taken back and counted again.
 */
#pragma once

#include "collector/pipeline/stacks.h"
#include "libmaps/jit/jit.h"

struct doubt {
	struct profile_sample sample;
	struct loose_leaf leaf;
	bool was_reached; /* the jitdumps had been written up to its time */
};

struct doubtful_process {
	uintptr_t key;
	struct jit *jit; /* held */
	VECTOR(struct doubt) doubts;
};

/* Set the first three members, and zero the rest. */
struct late_names {
	struct stacks *stacks;
	bool is_live;
	bool keeps_trace; /* a sample enters the trace when its names are final */
	TABLE(uintptr_t, struct doubtful_process) processes;
	size_t doubt_count;
	struct string_pool warnings; /* for the caller to pass on, and to clear */
};

void late_names_deinit(struct late_names *late);

/* Call before naming a sample of the process: brings its names up to `time`. */
MUST_CHECK struct error *late_names_prepare(struct late_names *late, struct jit *jit,
					    uint64_t time);

/* Keeps a sample that was counted under names that are not final. */
MUST_CHECK struct error *late_names_add(struct late_names *late, struct jit *jit,
					struct profile_sample sample);

enum settling {
	SETTLE_ENDED, /* the samples of processes that have ended */
	SETTLE_ALL,   /* every sample, since the profile's ids are about to lapse */
	SETTLE_LAST,  /* every sample, and the recording is over */
};

/* Gives samples their last names. */
MUST_CHECK struct error *late_names_settle(struct late_names *late, enum settling which);

static inline size_t late_names_bytes(const struct late_names *late)
{
	return late->doubt_count * sizeof(struct doubt);
}
