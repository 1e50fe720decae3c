// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Resolves a sample to its key: walks the stack, symbolizes the frames and interns them. It defines
 * the key's images, symbols and frames in the profile, but does not count the sample.
 */
#pragma once

#include "collector/pipeline/interleave.h"
#include "collector/pipeline/sample_filter.h"
#include "collector/pipeline/stack_tree.h"
#include "collector/pipeline/stack_walk.h"
#include "collector/pipeline/symbolizer.h"
#include "collector/pipeline/tasks.h"

/* The symbolized `leaf_callers` of a struct user_stack. All zeroes if there are none. */
struct leaf_caller_candidates {
	uint32_t depth;				  /* the number of kernel frames above the leaf */
	frame_id callers[LEAF_CALLER_CANDIDATES]; /* 0 for one that cannot be a caller */
};

enum sample_outcome {
	SAMPLE_KEPT,
	SAMPLE_IDLE,
	SAMPLE_FILTERED,
	SAMPLE_WAITS, /* for an image to be loaded */
};

struct resolved_sample {
	enum sample_outcome outcome;
	struct image *awaited; /* for SAMPLE_WAITS */

	/* For SAMPLE_KEPT. The key's event is left to the caller. */
	struct sample_key key;
	bool is_provisional; /* it passes through JIT code whose name may yet change */
	struct leaf_caller_candidates leaf;
	enum interleave_outcome interpreted;
};

/* What these point to must outlive the resolver. */
struct resolver_options {
	struct symbolizer *symbolizer;
	struct tasks *tasks;
	struct sample_filter *filter; /* may be NULL */
	struct stack_walker walker;
	bool separates_idle;
	bool expects_interpreted_frames; /* in every sample of an interpreter */
};

/* This struct is large, but its pages are touched only as far as the deepest stack reaches. */
struct resolver {
	struct resolver_options options;
	frame_id idle_frame; /* the last leaf frame that was classified as idle, or 0 */
	struct stack_tree tree;
	struct stack_cache stacks;
	struct interleaver interleaver;

	/* Working memory, which carries nothing from one sample to the next. */
	struct frame_list list;
	struct user_stack user;
};

/* Returns NULL without memory. */
struct resolver *resolver_create(struct resolver_options options);
void resolver_destroy(struct resolver *resolver);

/* Drops every id. Call it when the profile is replaced. */
void resolver_reset(struct resolver *resolver);

/* Whether any sample was counted as idle only because the kernel's symbols are hidden. */
bool resolver_has_assumed_idle(const struct resolver *resolver);

/*
 * If the sample needs an image that is not loaded yet, the outcome is SAMPLE_WAITS. Without
 * `may_wait`, the sample is resolved without that image's symbols and unwind table instead.
 */
MUST_CHECK struct error *resolver_resolve(struct resolver *resolver, const struct record *record,
					  const struct thread *thread, bool may_wait,
					  struct resolved_sample *result);
