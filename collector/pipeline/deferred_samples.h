// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Samples in JIT code whose code-load records may not have been written yet. Node keeps 2 MB of
 * them in a buffer, and a JVM can write its perf map as it exits.
 *
 * Such a sample is counted at once, under the best names so far, so that a session that is cut
 * short has it. It is also kept here. If better names turn up, its count moves to the new key.
 */
#pragma once

#include "collector/pipeline/stack_fixup.h"

struct pending_process {
	uintptr_t key;
	struct jit *jit; /* holds a reference */
	VECTOR(struct pending_sample) samples;
};

struct deferred_options {
	struct resolver *resolver; /* must outlive the samples */
	bool is_live;
	bool keeps_trace; /* a sample enters the trace when its names are final */
};

/* Starts as zeroes, apart from `options`. */
struct deferred_samples {
	struct deferred_options options;
	TABLE(uintptr_t, struct pending_process) processes;
	size_t count;
};

void deferred_samples_deinit(struct deferred_samples *deferred);

/* Call it before resolving a sample of the process: brings its JIT code up to `time`. */
MUST_CHECK struct error *deferred_samples_prepare(struct deferred_samples *deferred,
						  struct jit *jit, uint64_t time);

MUST_CHECK struct error *deferred_samples_add(struct deferred_samples *deferred, struct jit *jit,
					      struct profile_sample sample,
					      struct leaf_caller_candidates leaf);

enum finalizing {
	FINALIZE_ENDED, /* the samples of processes that have ended */
	FINALIZE_ALL,	/* every sample, since the profile is about to be replaced */
	FINALIZE_LAST,	/* every sample, and the recording is over */
};

/* Gives samples their last names. Adds a line to `warnings` for each unusable jitdump or map. */
MUST_CHECK struct error *deferred_samples_finalize(struct deferred_samples *deferred,
						   enum finalizing which,
						   struct string_pool *warnings);

static inline size_t deferred_samples_bytes(const struct deferred_samples *deferred)
{
	return deferred->count * sizeof(struct pending_sample);
}
