// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds a sample's key: walks its stack, symbolizes the frames and interns them. It defines what
 * the key refers to in the profile, and counts nothing.
 */
#pragma once

#include "collector/pipeline/filter.h"
#include "collector/pipeline/stack_tree.h"
#include "collector/pipeline/stack_walk.h"
#include "collector/pipeline/symbolizer.h"
#include "collector/pipeline/tasks.h"

/* As in struct user_stack, once they are symbolized. All zeroes where there are none. */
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
};

/* What these point to must outlive the resolver. */
struct resolver_options {
	struct symbolizer *symbolizer;
	struct tasks *tasks;
	struct filter *filter; /* may be NULL */
	struct stack_walker walker;
	bool sets_idle_apart;
};

/* It is large, and touched only as far as stacks are deep. */
struct resolver {
	struct resolver_options options;
	frame_id idle_frame; /* the latest in which a CPU was found idle, or 0 */
	struct stack_tree tree;

	/* Working memory, which carries nothing from one sample to the next. */
	struct frame_list list;
	struct user_stack user;
};

/* Returns NULL without memory. */
struct resolver *resolver_create(struct resolver_options options);
void resolver_destroy(struct resolver *resolver);

/* Drops every id. Call it when the profile is replaced. */
void resolver_reset(struct resolver *resolver);

/* Whether samples have been called idle only because the kernel's symbols are hidden. */
bool resolver_takes_hidden_code_for_idle(const struct resolver *resolver);

/* Unless it `may_wait`, a sample in an image that is not loaded goes without its names. */
MUST_CHECK struct error *resolver_resolve(struct resolver *resolver, const struct record *record,
					  const struct thread *thread, bool may_wait,
					  struct resolved_sample *result);
