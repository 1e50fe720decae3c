// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Remembers each thread's last whole stack, so that the next walk can stop where it meets the part
 * that has not changed, and take that part's node in the call tree.
 *
 * Reuse is exact. A frame is cached only if its caller follows from its address, its stack pointer
 * or frame pointer, and at most two words on the stack. Those words are compared with each new
 * dump, so a full walk from the same frame would find the same callers.
 */
#pragma once

#include "libbase/vector.h"
#include "libsession/profile.h"
#include "libstack/unwinder.h"

/* Where a walk stood at one frame. */
struct frame_position {
	struct runtime_addr address;
	uint64_t stack_pointer; /* 0 if the frame is a leaf, or was not found in the dump */
	uint64_t frame_pointer; /* 0 if it is not known */
};

struct cached_frame {
	/* The stack addresses of the words that lead to the caller, and their values. */
	uint64_t return_slot;
	uint64_t return_word;
	uint64_t fp_slot; /* 0 if the caller's frame pointer does not matter, or was not saved */

	struct frame_position position;
	bool needs_frame_pointer; /* this frame or a caller is found through it */
	node_id node;
};

struct cached_stack {
	uint64_t space;			    /* the version of the address space */
	VECTOR(struct cached_frame) frames; /* outermost first */
};

/* All zeroes is empty. Threads that share a slot only evict each other. */
struct stack_cache {
	struct cached_stack by_thread[256];
};

/* Frees everything, and leaves the cache empty. Call it too when the profile is replaced. */
void stack_cache_deinit(struct stack_cache *cache);

static inline struct cached_stack *stack_cache_get(struct stack_cache *cache, uint32_t tid)
{
	return &cache->by_thread[tid % ARRAY_COUNT(cache->by_thread)];
}

/* Drops the frames that the new dump in `state` does not confirm. */
void cached_stack_validate(struct cached_stack *stack, uint64_t space,
			   const struct thread_state *state);

static inline struct frame_position frame_position_of(const struct unwinder *unwinder)
{
	const struct thread_state *state = &unwinder->state;
	struct frame_position position = { .address = unwinder->address };

	if (unwinder->is_caller && !unwinder->is_on_chain) {
		registers_get(&state->registers, state->cpu->stack_pointer,
			      &position.stack_pointer);
		registers_get(&state->registers, state->cpu->frame_pointer,
			      &position.frame_pointer);
	}
	return position;
}

/*
 * Call this for each frame of a walk, after cached_stack_validate(). It drops the cached frames
 * that the walk has passed, and returns whether the innermost of the rest is at `position`.
 */
static inline bool cached_stack_meets(struct cached_stack *stack, struct frame_position position)
{
	for (; stack->frames.count; stack->frames.count--) {
		const struct cached_frame *frame = &stack->frames.items[stack->frames.count - 1];
		if (frame->position.stack_pointer < position.stack_pointer)
			continue;
		return frame->position.stack_pointer == position.stack_pointer &&
		       frame->position.address.value == position.address.value &&
		       (!frame->needs_frame_pointer ||
			frame->position.frame_pointer == position.frame_pointer);
	}
	return false;
}

/* A frame of the latest walk, with the row by which it was unwound. */
struct walked_frame {
	struct frame_position position;
	const struct cfi_row *row;
	node_id node;
};

/*
 * Adds the callee of the innermost cached frame, or the outermost frame to an empty stack. Returns
 * false if the frame cannot be cached, and then none of its callees can.
 */
bool cached_stack_push(struct cached_stack *stack, const struct thread_state *state,
		       const struct walked_frame *frame);
