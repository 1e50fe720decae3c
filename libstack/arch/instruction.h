// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A machine instruction, reduced to what finding a frame needs: where control goes next, and what
 * happens to the general registers and to words on the stack. Registers go by their DWARF numbers.
 *
 * A decoder describes the moves, loads, stores and additions that prologues and epilogues are made
 * of, if they act on whole words. Any other write to a general register goes into `clobbered`.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/macros.h"

#define NO_REGISTER UINT8_MAX

enum {
	INSTRUCTION_MAX_BYTES = 15,
	INSTRUCTION_MAX_EFFECTS = 4,
};

enum control_flow {
	FLOW_NEXT,
	FLOW_PADDING,	    /* a no-op, such as those between functions */
	FLOW_SYSTEM_CALL,   /* goes on to the next instruction, but perhaps in a new thread */
	FLOW_BRANCH,	    /* to `target`, or to the next instruction */
	FLOW_JUMP,	    /* to `target` */
	FLOW_INDIRECT_JUMP, /* through a jump table, or a tail call through a pointer */
	FLOW_EXTERNAL_JUMP, /* through a pointer at a fixed address: a tail call via the GOT */
	FLOW_CALL,	    /* of `target` */
	FLOW_INDIRECT_CALL,
	FLOW_EXTERNAL_CALL, /* through a pointer at a fixed address */
	FLOW_RETURN,	    /* to the link register, or else to the word on top of the stack */
	FLOW_TRAP,	    /* execution does not go on */
};

enum effect_kind {
	EFFECT_SET,	 /* reg = base + offset; with NO_REGISTER as the base, a constant */
	EFFECT_ADD,	 /* reg += base */
	EFFECT_SUBTRACT, /* reg -= base */
	EFFECT_LOAD,	 /* reg = the word at base + offset */
	EFFECT_STORE,	 /* the word at base + offset = reg; with NO_REGISTER, something unknown */
};

struct effect {
	uint8_t kind; /* enum effect_kind */
	uint8_t reg;
	uint8_t base;
	int32_t offset;
};

/*
 * The effects apply in order, and then `clobbered`. Calls and returns have neither: what they do to
 * the return address and to the caller-saved registers follows from `struct cpu`.
 */
struct instruction {
	enum control_flow flow;
	uint8_t size;
	uint8_t effect_count;
	uint8_t jump_register;	   /* holds the target of FLOW_INDIRECT_JUMP; may be NO_REGISTER */
	uint16_t popped_arguments; /* the bytes that a return removes besides its address */
	uint32_t stack_alignment; /* if it clobbers the stack pointer by rounding it down; else 0 */
	struct elf_vaddr target;
	uint64_t clobbered; /* of REGISTER_BIT() */
	struct effect effects[INSTRUCTION_MAX_EFFECTS];
};

static inline void instruction_add_effect(struct instruction *instruction, enum effect_kind kind,
					  uint8_t reg, uint8_t base, int32_t offset)
{
	instruction->effects[instruction->effect_count++] =
		(struct effect){ (uint8_t)kind, reg, base, offset };
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL ||
	       instruction->flow == FLOW_EXTERNAL_CALL;
}
