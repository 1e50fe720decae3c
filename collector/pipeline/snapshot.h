// SPDX-License-Identifier: GPL-3.0-or-later
/* The stack of a sleeping thread, read from outside while it slept. */
#pragma once

#include "libbase/cursor.h"

struct sample;

/* One allocation, which free() releases. */
struct snapshot {
	uint64_t began; /* it is of use only if the thread slept from here until it was complete */

	uint8_t word_size; /* 0 if there is no user state */
	uint64_t register_mask;
	uint64_t registers[2]; /* the stack pointer and the program counter, in the mask's order */
	uint64_t program_counter;

	bool stack_was_dropped;
	size_t chain_bytes; /* 0, or PERF_CONTEXT_KERNEL and at least one return address */
	size_t stack_bytes;
	_Alignas(uint64_t) uint8_t bytes[]; /* the callchain, and then the user stack dump */
};

static inline size_t snapshot_size(const struct snapshot *snapshot)
{
	return snapshot ? sizeof(*snapshot) + snapshot->chain_bytes + snapshot->stack_bytes : 0;
}

/* Fills in the address and the stack of `sample`, which then points into the snapshot. */
void snapshot_to_sample(const struct snapshot *snapshot, struct sample *sample);

/* Keeps at most the first `stack_bytes` of the dump. The snapshot may move. */
void snapshot_shrink(struct snapshot **snapshot, size_t stack_bytes);
