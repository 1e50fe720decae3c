// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads a frame off the state of a symbolic execution, which ran to a return or from an entry. */
#pragma once

#include "libstack/derive/symbolic.h"

/* How to find the caller, expressed by the registers and the memory at one instruction. */
struct derived_frame {
	struct value cfa;
	struct value return_address;
	struct value registers[REGISTER_COUNT]; /* the caller's; only callee-saved ones are known */
};

/*
 * The frame at the instruction where execution began, given the state at a return or a tail call.
 * Fails if the return address is not one that a caller can have left.
 */
MUST_CHECK bool frame_from_return(const struct symbolic_state *state, struct derived_frame *frame);

/* The frame at the present instruction, given that execution began at a function's entry. */
MUST_CHECK bool frame_from_entry(const struct symbolic_state *state, struct derived_frame *frame);

/* The CFA of an execution that began at a function's entry. */
struct value frame_cfa_at_entry(const struct cpu *cpu);

/* Whether the frame is that of a function's entry, where nothing has been pushed. */
bool frame_is_empty(const struct derived_frame *frame, const struct cpu *cpu);

/* Whether the caller's frame pointer is saved right below the return address: a frame record. */
bool frame_has_record(const struct derived_frame *frame, const struct cpu *cpu);

/* Whether the frame pointer is also known to point at that record. */
bool frame_uses_frame_pointer(const struct derived_frame *frame, const struct cpu *cpu);
