// SPDX-License-Identifier: GPL-3.0-or-later
/* What is known of a thread at one of its frames: some registers, and part of its stack. */
#pragma once

#include "libbase/address.h"
#include "libstack/arch/cpu.h"

struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; /* of REGISTER_BIT() */
};

static inline bool registers_get(const struct registers *registers, uint64_t number,
				 uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static inline void registers_set(struct registers *registers, uint8_t number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= REGISTER_BIT(number);
}

struct stack_copy {
	struct runtime_addr start;
	struct cursor bytes;
};

struct thread_state {
	const struct cpu *cpu;
	struct registers registers;
	struct stack_copy stack;
	uint32_t bytes_below_sp; /* the part of the dump that is below the sampled stack pointer */
};

/* The stack pointer of the innermost frame. */
static inline uint64_t state_sampled_sp(const struct thread_state *state)
{
	return state->stack.start.value + state->bytes_below_sp;
}

/* Arithmetic wraps at the size of the CPU's word. */
static inline uint64_t state_wrap(const struct thread_state *state, uint64_t value)
{
	return state->cpu->word_size == sizeof(uint32_t) ? (uint32_t)value : value;
}

static inline uint64_t state_word(const struct thread_state *state, struct cursor *bytes)
{
	return state->cpu->word_size == sizeof(uint32_t) ? cursor_u32(bytes) : cursor_u64(bytes);
}

/* Reads a word. Fails outside the user stack dump. */
static inline bool state_read(const struct thread_state *state, uint64_t address, uint64_t *value)
{
	struct cursor bytes = state->stack.bytes;
	cursor_bytes(&bytes, address - state->stack.start.value);
	*value = state_word(state, &bytes);
	return !bytes.failed;
}

/* How an attempt to compute a value went. */
enum outcome {
	OUTCOME_KNOWN,
	OUTCOME_OUTSIDE_COPY,
	OUTCOME_IN_RED_ZONE, /* it is just below the stack pointer, and not in the dump */
	OUTCOME_NO_REGISTER, /* the rule needs a register that is not known */
	OUTCOME_INVALID,
};

/* Why state_read() failed at this address. */
static inline enum outcome state_explain_miss(const struct thread_state *state, uint64_t address)
{
	return address < state->stack.start.value &&
			       state_sampled_sp(state) - address <= state->cpu->red_zone_bytes
		       ? OUTCOME_IN_RED_ZONE
		       : OUTCOME_OUTSIDE_COPY;
}
