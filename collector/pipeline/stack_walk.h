// SPDX-License-Identifier: GPL-3.0-or-later
/* Walks a sample's user stack. It finds addresses, and leaves their names to the symbolizer. */
#pragma once

#include "collector/pipeline/code_cache.h"
#include "collector/pipeline/record.h"
#include "collector/pipeline/stack_cache.h"
#include "collector/pipeline/stack_tops.h"

enum {
	/* A frameless leaf has its return address at the top of the stack, or below one push. */
	LEAF_CALLER_CANDIDATES = 2
};

struct user_stack {
	size_t count; /* 0 if the sample has no user state */
	enum stack_end end;
	struct image *awaited; /* if not NULL, the walk stopped at this unloaded image */
	size_t used_bytes;     /* from the start of the dump: enough to walk this sample again */

	/*
	 * A leaf in JIT code may have to be unwound by frame pointer before its bytes are known. If
	 * it later turns out to have been frameless, the walk skipped its caller, which is then one
	 * of these. A candidate that cannot be a caller has a NULL `row`.
	 */
	bool has_leaf_callers;
	struct code leaf_callers[LEAF_CALLER_CANDIDATES];

	/*
	 * If not 0, the walk met the thread's cached stack, and this node holds the other frames.
	 */
	node_id callers;
	struct cached_stack *cached; /* NULL if the cache was not used */
	struct unwinder unwinder;

	struct user_frame {
		struct code code;
		struct frame_position position;
	} frames[STACK_MAX_FRAMES]; /* innermost first */
};

struct stack_walker {
	struct code_cache *cache;
	struct stack_cache *stacks; /* NULL to walk every frame */
	struct stack_tops *tops;
	const struct cpu *cpu;	/* the kernel's; NULL where only the callchain can be used */
	bool trusts_callchains; /* for recordings that may have nothing but a callchain */
	uint32_t max_callchain; /* the kernel's limit on frames; 0 if it is not known */
};

/* Finds at most `max_frames`, which is at least 1. */
MUST_CHECK struct error *stack_walk(const struct stack_walker *walker, const struct record *record,
				    const struct process *process, size_t max_frames,
				    struct user_stack *stack);

/* Caches the walk's frames for the next one. `nodes` has their nodes, outermost first. */
void stack_walk_remember(struct user_stack *stack, const node_id *nodes);

/* The addresses in a kernel's callchain that follow the marker `context`, which may repeat. */
struct cursor callchain_part(struct cursor callchain, uint64_t context);
