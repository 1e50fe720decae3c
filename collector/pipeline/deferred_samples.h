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

struct pending_sample {
	struct profile_sample sample;
	struct leaf_caller_candidates leaf;
	bool was_reached; /* the jitdumps had been written up to its time */
};

struct pending_process {
	uintptr_t key;
	struct jit *jit; /* held */
	VECTOR(struct pending_sample) pending;
};

/* Set the first three members, and zero the rest. */
struct deferred_samples {
	struct stacks *stacks;
	bool is_live;
	bool keeps_trace; /* a sample enters the trace when its names are final */
	TABLE(uintptr_t, struct pending_process) processes;
	size_t pending_count;
	struct string_pool warnings; /* for the caller to pass on, and to clear */
};

void deferred_samples_deinit(struct deferred_samples *deferred);

/* Call before naming a sample of the process: brings its names up to `time`. */
MUST_CHECK struct error *deferred_samples_prepare(struct deferred_samples *deferred,
						  struct jit *jit, uint64_t time);

/* Keeps a sample that was counted under names that are not final. */
MUST_CHECK struct error *deferred_samples_add(struct deferred_samples *deferred, struct jit *jit,
					      struct profile_sample sample);

enum finalizing {
	FINALIZE_ENDED, /* the samples of processes that have ended */
	FINALIZE_ALL,	/* every sample, since the profile's ids are about to lapse */
	FINALIZE_LAST,	/* every sample, and the recording is over */
};

/* Gives samples their last names. */
MUST_CHECK struct error *deferred_samples_finalize(struct deferred_samples *deferred,
						   enum finalizing which);

static inline size_t deferred_samples_bytes(const struct deferred_samples *deferred)
{
	return deferred->pending_count * sizeof(struct pending_sample);
}
