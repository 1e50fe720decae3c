// SPDX-License-Identifier: GPL-3.0-or-later
/* The stack of a thread, read from outside while it slept or was stopped. */
#pragma once

#include "libbase/cursor.h"
#include "libstack/state.h"

struct sample;

/* One allocation, which free() releases. */
struct snapshot {
	uint64_t began; /* it is of use only if the thread slept from here until it was complete */

	uint8_t word_size; /* 0 if there is no user state */
	uint64_t register_mask;
	uint64_t registers[REGISTER_COUNT]; /* as in a perf sample */
	uint64_t program_counter;

	bool stack_was_dropped;
	size_t chain_bytes; /* 0, or PERF_CONTEXT_KERNEL and at least one return address */
	size_t interpreted_bytes;
	size_t stack_bytes;
	_Alignas(uint64_t) uint8_t bytes[]; /* those three parts, in that order */
};

struct snapshot_parts {
	struct cursor chain;
	struct cursor interpreted;
	struct cursor stack;
};

static inline size_t snapshot_size(const struct snapshot *snapshot)
{
	return snapshot ? sizeof(*snapshot) + snapshot->chain_bytes + snapshot->interpreted_bytes +
				  snapshot->stack_bytes
			: 0;
}

/* Stores the registers that are known, and the word size and program counter. */
void snapshot_set_registers(struct snapshot *snapshot, const struct cpu *cpu,
			    const struct registers *registers);

/* Returns a copy of `header` with these parts, or NULL without memory. */
struct snapshot *snapshot_create(const struct snapshot *header, struct snapshot_parts parts);

/* Fills in the address and the stack of `sample`, which then points into the snapshot. */
void snapshot_to_sample(const struct snapshot *snapshot, struct sample *sample);

/* Keeps at most the first `stack_bytes` of the dump. The snapshot may move. */
void snapshot_shrink(struct snapshot **snapshot, size_t stack_bytes);
