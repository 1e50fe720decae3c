// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Executes instructions symbolically. Each register and each word stored on the stack is expressed
 * by the registers and the memory at the instruction where execution began, or is unknown.
 */
#pragma once

#include "libstack/arch/cpu.h"

enum {
	VALUE_MAX_LOADS =
		2, /* as for a register saved beside a stack pointer that was itself saved */
	SYMBOLIC_MAX_SLOTS = 24,
};

/* What a value is based on. Lower numbers stand for the initial value of that register. */
enum value_root {
	ROOT_CONSTANT = REGISTER_COUNT, /* zero */
	ROOT_MOVED_STACK,		/* the stack pointer, after it moved by an unknown amount */
	ROOT_EARLIER_STACK, /* the same before a second move, if the frame pointer is based on it */
	ROOT_UNKNOWN,
};

/* The root plus offsets[0]; then, `loads` times, the word at that address plus the next offset. */
struct value {
	uint8_t root;
	uint8_t loads;
	int32_t offsets[VALUE_MAX_LOADS + 1];
};

static inline struct value value_of_root(unsigned root)
{
	return (struct value){ .root = (uint8_t)root };
}

static inline bool value_is_known(struct value value)
{
	return value.root != ROOT_UNKNOWN;
}

/* Whether it is that root plus a constant. */
static inline bool value_is_offset_from(struct value value, unsigned root)
{
	return value.root == root && !value.loads;
}

/* The results are unknown if they cannot be represented. */
struct value value_add(struct value value, int64_t offset);
struct value value_load(struct value address);
struct value value_address(struct value loaded); /* the inverse of value_load() */

/* Computes `a - b`. Fails unless that is a known constant. */
MUST_CHECK bool value_subtract(struct value a, struct value b, int64_t *difference);

static inline bool value_equals(struct value a, struct value b)
{
	int64_t difference;
	return value_subtract(a, b, &difference) && !difference;
}

struct slot {
	struct value address;
	struct value content;
};

struct symbolic_state {
	const struct cpu *cpu;
	uint64_t stored_registers; /* those whose initial value was written to memory */
	struct value registers[REGISTER_COUNT];
	size_t slot_count;
	struct slot slots[SYMBOLIC_MAX_SLOTS]; /* oldest first; when full, stores are not noted */
};

void symbolic_init(struct symbolic_state *state, const struct cpu *cpu);

static inline struct value symbolic_stack_pointer(const struct symbolic_state *state)
{
	return state->registers[state->cpu->stack_pointer];
}

/* A word that no noted store has written is taken to have its initial content. */
struct value symbolic_load(const struct symbolic_state *state, struct value address);

/* Takes `value` to be expressed by the present registers and memory, and finds what it is. */
struct value symbolic_evaluate(const struct symbolic_state *state, struct value value);

/* Applies the instruction's effects. For a call, that is what the ABI lets the callee do. */
void symbolic_execute(struct symbolic_state *state, const struct instruction *instruction);

/* Makes the registers unknown. The stack pointer becomes ROOT_MOVED_STACK. */
void symbolic_clobber(struct symbolic_state *state, uint64_t registers);
