// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * Executes the instructions that follow a sample, on its real registers and stack, to see what a
 * frame becomes: a prologue completes it, and an epilogue gives the caller.
 *
 * Only the moves of instruction.h are computed, and conditions are not. That is enough, because
 * every path through compiled code leads to the same caller. A conditional branch is taken from the
 * second time that it is met, so that loops end.
 */
#pragma once

#include "libstack/derive/code_reader.h"
#include "libstack/derive/query.h"
#include "libstack/state.h"

enum {
	EMULATOR_MAX_STORES = 96,
	EMULATOR_MAX_BRANCHES = 64,
};

/* The instruction that was reached. It has not been executed. */
enum emulator_stop {
	STOP_AT_RETURN,
	STOP_AT_EXIT, /* a direct jump out of the function */
	STOP_AT_INDIRECT_JUMP,
	STOP_AT_CALL,
	STOP_AT_GOAL,
	STOP_AT_LIMIT,
	STOP_AT_DEAD_END, /* a trap, or code that cannot be decoded */
};

struct emulator_options {
	struct code_source source;
	struct code_range function;
	size_t max_instructions;

	/* Gets the source's context. If it is NULL, calls are stepped over. */
	bool (*stops_at_call)(const void *context, struct elf_vaddr return_address);

	bool avoids_exits;     /* it tries other paths first, as it does at a dead end */
	struct elf_vaddr goal; /* 0 for none */
};

/* What the path first did with the frame pointer. */
enum frame_pointer_change {
	FP_UNCHANGED,
	FP_SET,	     /* from the stack pointer, as in a prologue */
	FP_RESTORED, /* from memory, as in an epilogue */
};

struct emulator {
	const struct thread_state *start;
	struct registers registers;
	struct instruction instruction; /* where it stopped */
	enum frame_pointer_change fp_change;

	size_t store_count;
	struct emulated_store {
		uint64_t address;
		uint64_t value;
		bool is_known;
	} stores[EMULATOR_MAX_STORES];
};

/* Starts as `state`, which must outlive it. */
void emulator_init(struct emulator *emulator, const struct thread_state *state);

/* Runs from the program counter of the state that it was given. */
enum emulator_stop emulator_run(struct emulator *emulator, const struct emulator_options *options);

/* Reads a word of the stack, as the executed instructions have left it. */
MUST_CHECK bool emulator_read(const struct emulator *emulator, uint64_t address, uint64_t *value);
