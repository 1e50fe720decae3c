// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns a sample into a node of the tree of stacks: kernel frames, on top of user frames. */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/stack_tops.h"
#include "collector/pipeline/symbolizer.h"

enum {
	STACK_MAX_FRAMES = 4096
};

/*
 * A leaf in generated code that was unwound by its frame pointer before its bytes were known. If it
 * turns out to have had no frame just then, its caller was skipped, and is one of these.
 */
struct leaf_caller_candidates {
	uint32_t depth;	     /* the number of frames above it, which are the kernel's */
	frame_id callers[2]; /* for the top words of the stack; 0 for one that cannot be a caller */
};

struct stacks {
	struct symbolizer *symbolizer;
	const struct cpu *cpu; /* the kernel's; NULL where only its frame-pointer chain is used */
	struct stack_work *work;
	struct stack_tops tops;
	bool trusts_chains;	/* set it for recordings that may have no more than a chain */
	uint32_t max_callchain; /* set it to the kernel's limit on frames, if that is known */
	struct leaf_caller_candidates
		leaf_caller_candidates; /* of the sample that was placed last, or zeroes */
};

MUST_CHECK struct error *stacks_init(struct stacks *stacks, struct symbolizer *symbolizer,
				     const struct cpu *cpu);
void stacks_deinit(struct stacks *stacks);

/* Finds the frame in which the sample fell. */
MUST_CHECK struct error *stacks_leaf(struct stacks *stacks, const struct record *record,
				     const struct process *process, frame_id *leaf);

/* Sets the site's `node` and `stack_end`. A sample that carries no stack gets its leaf alone. */
MUST_CHECK struct error *stacks_intern(struct stacks *stacks, const struct record *record,
				       struct process *process, frame_id leaf,
				       struct sample_key *site);

/*
 * Gives `rename` each frame of the site's stack, innermost first. Where it also sets a rule, the
 * stack is made to agree with that: a skipped caller is put in, or what lies beyond is cut off.
 */
MUST_CHECK struct error *
stacks_rename(struct stacks *stacks, struct sample_key *site, struct leaf_caller_candidates *leaf,
	      struct error *(*rename)(void *context, struct user_frame *frame), void *context);

/* Drops every id that was kept. Call it when the profile starts afresh. */
void stacks_reset(struct stacks *stacks);

/* Roughly the memory that grows with the profile. */
size_t stacks_bytes(const struct stacks *stacks);
