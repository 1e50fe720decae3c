// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * LLVM's sample profile, and its text form:
 *
 *   function:TOTAL:HEAD
 *    OFFSET[.DISCRIMINATOR]: COUNT [callee:CALLS]...
 *    OFFSET[.DISCRIMINATOR]: inlined_function:TOTAL
 *     OFFSET[.DISCRIMINATOR]: COUNT
 *
 * An offset counts lines from the declaration of the function that it is in.
 */
#pragma once

#include "libbase/string_pool.h"
#include "report/debug/position.h"
#include "report/formats/output.h"

/* All zeroes is an empty profile. */
struct sample_tree {
	struct string_pool names;
	TABLE(struct sample_node_key, struct sample_node) nodes;
};

void sample_tree_deinit(struct sample_tree *tree);

/* Whether the format can express an instruction's inline chain. */
bool sample_tree_can_express(struct position_chain chain);

/*
 * Records that an instruction ran `count` times. The format must be able to express `chain`. Each
 * line keeps the highest count of its instructions.
 */
MUST_CHECK struct error *sample_tree_add(struct sample_tree *tree, struct position_chain chain,
					 uint64_t count);

/* Records that the instruction at `chain`, which has been added, called `callee` `count` times. */
MUST_CHECK struct error *sample_tree_add_call(struct sample_tree *tree, struct position_chain chain,
					      const char *callee, uint64_t count);

/* Notes that a function was entered `count` times. */
MUST_CHECK struct error *sample_tree_add_entries(struct sample_tree *tree, const char *function,
						 uint64_t count);

/* The hottest function comes first. Call it once. */
MUST_CHECK struct error *sample_tree_write(struct sample_tree *tree, struct output *output);
