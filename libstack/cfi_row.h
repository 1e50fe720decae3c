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

enum register_rule_kind {
	RULE_OFFSET,	     /* saved in memory, at the CFA plus `offset` */
	RULE_VAL_OFFSET,     /* is the CFA plus `offset` */
	RULE_REGISTER,	     /* is the register `source` plus `offset` */
	RULE_EXPRESSION,     /* saved in memory, at the address that an expression gives */
	RULE_VAL_EXPRESSION, /* is what an expression gives */
};

/* How to compute a value of the caller's. The CFA is its stack pointer before the call. */
struct register_rule {
	uint8_t kind; /* enum register_rule_kind */
	uint8_t target;
	uint8_t source;
	uint8_t operation_count;
	int32_t offset; /* for an expression: the index of its first operation */
};

enum row_kind {
	ROW_CFI,
	ROW_FRAME_POINTER,     /* nothing is known, but the frame pointer is worth a try */
	ROW_NONE,	       /* nothing is known, and the frame pointer is some caller's */
	ROW_JIT_CANNOT_UNWIND, /* the same, in generated code */
	ROW_OUTERMOST,	       /* the thread's entry */
};

struct cfi_row {
	enum row_kind kind;
	bool is_signal_frame;	  /* the "caller" was interrupted, and made no call */
	bool keeps_frame_pointer; /* a walk along frame pointers finds this frame's caller */
	bool is_entry_function;	  /* only the C library's start-up code lies beyond */
	uint8_t rule_count;
	uint32_t kept; /* a bit for each register that has the same value in the caller */

	/*
	 * Nearly every rule is plain: the CFA is a register plus an offset, and the return address
	 * and all else is saved in the `fast_path_bytes` below it. That is 0 for any other rule.
	 */
	uint32_t fast_path_bytes;
	uint32_t saved; /* a bit for the target of each recipe */

	struct register_rule cfa;
	struct register_rule register_rules[REGISTER_COUNT];
	uint32_t operation_count;
	struct operation operations[];
};

static inline size_t cfi_row_size(const struct cfi_row *row)
{
	return sizeof(*row) + row->operation_count * sizeof(struct operation);
}
