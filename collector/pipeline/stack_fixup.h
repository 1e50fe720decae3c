// SPDX-License-Identifier: GPL-3.0-or-later
/* Resymbolizes the JIT frames of a counted sample with code-load records that arrived later. */
#pragma once

#include "collector/pipeline/resolver.h"

/* A sample that was counted under provisional names. */
struct pending_sample {
	struct profile_sample sample;
	struct leaf_caller_candidates leaf;
	bool was_reached; /* when last symbolized, the jitdumps covered the sample's time */
};

struct fixed_stack {
	struct sample_key key;
	bool is_final;	   /* no later record can change its names */
	bool is_ambiguous; /* its leaf's address has had several names, at unknown times */
};

/*
 * A code-load record also gives JIT code an unwind row, and the stack is corrected to match. If the
 * code had no frame pointer, the caller that the walk skipped is inserted, or else the stack is
 * truncated at that frame. Call jit_advance() to the sample's time first.
 */
MUST_CHECK struct error *stack_fixup(struct resolver *resolver, const struct jit *jit,
				     struct pending_sample *pending, struct fixed_stack *fixed);
