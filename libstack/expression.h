// SPDX-License-Identifier: GPL-3.0-or-later
/* The DWARF expressions of unwind rules, such as those of PLT stubs and signal frames. */
#pragma once

#include "libstack/state.h"

struct expression {
	const struct operation *operations;
	size_t count;
};

/*
 * Decodes `bytes` into `operations`, which must be zeroed. Fails if the expression is empty, has
 * more than `max` operations, or is truncated. Unknown opcodes are accepted here, and fail in
 * expression_evaluate().
 */
MUST_CHECK bool expression_decode(struct cursor bytes, struct operation *operations, size_t max,
				  size_t *count);

/* Safe for untrusted operations: it takes a bounded number of steps and reads only `state`. */
enum outcome expression_evaluate(struct expression expression, const struct thread_state *state,
				 uint64_t cfa, uint64_t *result);
