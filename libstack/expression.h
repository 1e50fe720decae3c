// SPDX-License-Identifier: GPL-3.0-or-later
/* Evaluates the DWARF expressions of unwind rules, such as those of PLT stubs and signal frames. */
#pragma once

#include "libstack/state.h"

struct expression {
	const struct operation *operations;
	size_t count;
};

/* Whatever the operations are, it ends soon, and reads nothing but `state`. */
enum outcome expression_evaluate(struct expression expression, const struct thread_state *state,
				 uint64_t cfa, uint64_t *result);
