// SPDX-License-Identifier: GPL-3.0-or-later
/* Gives the JIT frames of a counted stack the names that were published after its sample. */
#pragma once

#include "collector/pipeline/resolver.h"

/* A sample that was counted under provisional names. */
struct pending_sample {
	struct profile_sample sample;
	struct leaf_caller_candidates leaf;
	bool was_reached; /* the jitdumps had been written up to its time */
};

struct fixed_stack {
	struct sample_key key;
	bool is_final;	   /* no later record can change its names */
	bool is_ambiguous; /* its leaf's address has had several names, at unknown times */
};

/*
 * With its name, JIT code gets an unwind row, and the stack is made to agree with that: a caller
 * that was skipped is put in, or what lies beyond a frame that cannot be unwound is cut off.
 * Call jit_advance() to the sample's time first.
 */
MUST_CHECK struct error *stack_fixup(struct resolver *resolver, const struct jit *jit,
				     struct pending_sample *pending, struct fixed_stack *fixed);
