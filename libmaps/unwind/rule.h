// SPDX-License-Identifier: GPL-3.0-or-later
/* How to get from one frame to its caller's. A rule holds for one instruction, and is immutable. */
#pragma once

#include "libbase/macros.h"

/* Registers go by their DWARF numbers. This many cover the general ones of every CPU we unwind. */
enum {
	REGISTER_COUNT = 17
};

/* One step of a DWARF expression, already decoded. */
struct operation {
	uint64_t operand;
	uint64_t second_operand;
	uint32_t position; /* in the encoded expression, which is what branches go by */
	uint8_t code;	   /* DW_OP_... */
};

enum recipe_kind {
	RECIPE_AT_CFA,	  /* saved in memory, at the CFA plus `offset` */
	RECIPE_CFA_PLUS,  /* is the CFA plus `offset` */
	RECIPE_REGISTER,  /* is the register `source` plus `offset` */
	RECIPE_AT_RESULT, /* saved in memory, at the address that an expression gives */
	RECIPE_RESULT,	  /* is what an expression gives */
};

/* How to compute a value of the caller's. The CFA is its stack pointer before the call. */
struct recipe {
	uint8_t kind; /* enum recipe_kind */
	uint8_t target;
	uint8_t source;
	uint8_t operation_count;
	int32_t offset; /* for an expression: the index of its first operation */
};

enum rule_kind {
	RULE_RECIPES,
	RULE_FRAME_POINTER, /* nothing is known, but the frame pointer is worth a try */
	RULE_NONE,	    /* nothing is known, and the frame pointer is some caller's */
	RULE_GENERATED,	    /* the same, in generated code */
	RULE_OUTERMOST,	    /* the thread's entry */
};

struct rule {
	enum rule_kind kind;
	bool is_signal_frame;	  /* the "caller" was interrupted, and made no call */
	bool keeps_frame_pointer; /* a walk along frame pointers finds this frame's caller */
	bool is_near_entry;	  /* only the C library's start-up code lies beyond */
	uint8_t recipe_count;
	uint32_t kept; /* a bit for each register that has the same value in the caller */

	/*
	 * Nearly every rule is plain: the CFA is a register plus an offset, and the return address
	 * and all else is saved in the `plain_bytes` below it. That is 0 for any other rule.
	 */
	uint32_t plain_bytes;
	uint32_t saved; /* a bit for the target of each recipe */

	struct recipe cfa;
	struct recipe recipes[REGISTER_COUNT];
	uint32_t operation_count;
	struct operation operations[];
};

static inline size_t rule_size(const struct rule *rule)
{
	return sizeof(*rule) + rule->operation_count * sizeof(struct operation);
}
