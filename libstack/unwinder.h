// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Walks a stack from its innermost frame outwards. It is a pure function of registers, stack bytes
 * and rows: the caller looks up each frame's row, and nothing here reads a file or allocates.
 *
 * Where the user stack dump ends, the walk continues along the kernel's frame-pointer callchain. It
 * does so only if the current frame is found in that callchain, and only through frames that keep a
 * frame pointer.
 */
#pragma once

#include "libstack/state.h"

enum unwind_step {
	UNWIND_MORE,
	UNWIND_WHOLE,
	UNWIND_COPY_ENDED,
	UNWIND_NO_RULE,
	UNWIND_BAD_RULE,
	UNWIND_CHAIN_BROKE,
	UNWIND_JIT_CANNOT_UNWIND,
	UNWIND_RED_ZONE,
	UNWIND_OTHER_STACK,
	UNWIND_CALLERS_IN_HEAP,
	UNWIND_NO_REGISTER, /* only in a snapshot; the unwinder is still at the same frame */
};

/* A sample's view of a user thread. Any part may be missing. */
struct unwind_input {
	const struct cpu *cpu;
	uint64_t register_mask;	 /* as in sample_regs_user */
	struct cursor registers; /* 64 bits for each bit of the mask */
	struct cursor stack;	 /* the user stack dump */
	uint32_t bytes_below_sp; /* the dump starts that far below the stack pointer */
	bool stack_has_holes;	 /* pages of the dump that could not be read are zeroes */
	struct cursor chain;	 /* 64 bits each: the program counter, then return addresses */
	bool trusts_chain;	 /* use only the callchain, even through frameless code */
	uint64_t signature_mask; /* the bits to clear in return addresses */
};

struct unwinder {
	struct runtime_addr address; /* the PC; in a caller, the return address minus 1 */
	bool is_caller;

	struct thread_state state;
	uint64_t signature_mask;
	uint64_t first_frame_pointer;
	struct cursor chain; /* the return addresses that have not been used */
	bool is_on_chain;
	bool is_beside_chain; /* see follow_hidden_record() */
	bool trusts_chain;
	bool is_snapshot; /* the input lacks the frame pointer, and perhaps all but SP and PC */
	bool stack_has_holes;
	bool has_descended;	/* some caller was at a lower address than its callee */
	bool is_on_other_stack; /* than the dumped one, as after a handler on a sigaltstack */
	bool passed_entry;	/* main() or the like was seen, so only start-up code remains */
	unsigned frames_past_entry;
};

/* Starts at the innermost frame. Fails if the input has neither registers nor a callchain. */
MUST_CHECK bool unwinder_init(struct unwinder *unwinder, const struct unwind_input *input);

/* Moves to the caller of the current frame, whose row is given, or says why there is none. */
enum unwind_step unwinder_step(struct unwinder *unwinder, const struct cfi_row *row);

/* Moves to a caller that was found in some other way. Its SP and PC must be known. */
void unwinder_enter_caller(struct unwinder *unwinder, const struct registers *caller);

/* Repeats a step that gave UNWIND_NO_REGISTER, with this value for the frame pointer. */
enum unwind_step unwinder_retry_step(struct unwinder *unwinder, const struct cfi_row *row,
				     uint64_t frame_pointer);

/*
 * How many bytes from the start of the input's dump are enough to repeat a walk that found the
 * whole stack. `top` is the stack pointer of its outermost frame.
 */
size_t unwinder_used_bytes(const struct unwinder *unwinder, const struct unwind_input *input,
			   uint64_t top);
