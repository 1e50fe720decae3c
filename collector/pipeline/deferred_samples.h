// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Samples in JIT code whose code-load records may not have been written yet. Node buffers 2 MB of
 * them, and a JVM may write its perf map only at exit.
 *
 * Such a sample is counted at once under its provisional symbols, so that it is in the session even
 * if the recording is killed. It is also kept here. If better symbols arrive, its count is moved to
 * the new key.
 */
#pragma once

#include "collector/pipeline/stack_fixup.h"
#include "collector/pipeline/timeline.h"

struct pending_process {
	uintptr_t key;
	struct jit *jit; /* holds a reference */
	VECTOR(struct pending_sample) samples;
};

struct deferred_options {
	struct resolver *resolver; /* these two must outlive the samples */
	const struct timeline *timeline;
	bool is_live;
};

struct deferred_samples {
	struct deferred_options options;
	TABLE(uintptr_t, struct pending_process) processes;
	size_t count;
};

void deferred_samples_init(struct deferred_samples *deferred, struct deferred_options options);
void deferred_samples_deinit(struct deferred_samples *deferred);

/* Replays the process's JIT records up to `time`. Call it before resolving each of its samples. */
MUST_CHECK struct error *deferred_samples_prepare(struct deferred_samples *deferred,
						  struct jit *jit, uint64_t time);

MUST_CHECK struct error *deferred_samples_add(struct deferred_samples *deferred, struct jit *jit,
					      struct profile_sample sample,
					      struct leaf_caller_candidates leaf);

enum finalize_scope {
	FINALIZE_ENDED, /* the samples of processes that have ended */
	FINALIZE_ALL,	/* every sample, since the profile is about to be replaced */
	FINALIZE_LAST,	/* every sample, and the recording is over */
};

/*
 * Symbolizes the chosen samples for the last time. Adds a line to `warnings` for each unusable
 * jitdump or perf map.
 */
MUST_CHECK struct error *deferred_samples_finalize(struct deferred_samples *deferred,
						   enum finalize_scope which,
						   struct string_pool *warnings);

static inline size_t deferred_samples_bytes(const struct deferred_samples *deferred)
{
	return deferred->count * sizeof(struct pending_sample);
}
