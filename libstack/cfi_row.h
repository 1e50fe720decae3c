// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * How to get from one frame to its caller's, in the form that the unwinder executes. A row comes
 * from call frame information (CFI), or is synthesized for code that has none. It applies to one
 * CPU architecture, and is immutable.
 */
#pragma once

#include "libbase/macros.h"
#include "libimage/unwind/frame_traits.h"
#include "libimage/unwind/register_rule.h"

enum {
	ROW_MAX_OPERATIONS = 128, /* in all the expressions of one row */
};

/* A set of registers has one bit for each DWARF number. */
#define REGISTER_BIT(number) (UINT64_C(1) << (number))

/* One step of a DWARF expression, already decoded. */
struct operation {
	uint64_t operand;
	uint64_t second_operand;
	uint32_t position; /* in the encoded expression, since branches count bytes */
	uint8_t code;	   /* DW_OP_... */
};

enum row_kind {
	ROW_CFI,
	ROW_FRAME_POINTER,     /* there is no CFI; follow the frame pointer */
	ROW_LINK_REGISTER,     /* the caller is there, and still has the frame pointer */
	ROW_NONE,	       /* there is no CFI, and the frame pointer is unreliable */
	ROW_JIT_CANNOT_UNWIND, /* the same, in JIT code */
	ROW_OUTERMOST,	       /* the thread starts here */
};

struct cfi_row {
	enum row_kind kind;
	bool is_signal_frame;	  /* the "caller" was interrupted, and made no call */
	bool keeps_frame_pointer; /* a walk along frame pointers finds this frame's caller */
	bool is_entry_function;	  /* its callers are only start-up code, as with main() */
	bool is_derived;	  /* from instructions, so the caller must have `follows_call` */
	bool follows_call;	  /* in a caller: the return address may be a real one */
	bool follows_clone;	  /* in a leaf: see clone_row.h */
	bool is_fiber_entry;	  /* a fiber starts in this function */
	bool is_fiber_exit;	  /* this is no frame: see fiber_row.h */
	uint8_t rule_count;
	struct frame_traits traits;
	uint64_t same_value_mask; /* the registers that have the same value in the caller */
	uint64_t saved_mask;	  /* the registers that `rules` restore */

	/*
	 * In nearly every row, the CFA is a register plus an offset, and the return address and all
	 * saved registers lie within `fast_path_bytes` below the CFA. The value is 0 for any other
	 * row.
	 */
	uint32_t fast_path_bytes;
	uint32_t operation_count;

	struct register_rule cfa;
	struct register_rule rules[REGISTER_COUNT]; /* the return address's target is the PC */
	struct operation operations[];		    /* of the rules that have an expression */
};

/* Room for any row. Zero it before use, so that equal rows have equal bytes. */
union row_builder {
	struct cfi_row row;
	uint8_t bytes[sizeof(struct cfi_row) + ROW_MAX_OPERATIONS * sizeof(struct operation)];
};

static inline size_t cfi_row_size(const struct cfi_row *row)
{
	return sizeof(*row) + row->operation_count * sizeof(struct operation);
}

/* Whether the row has any of these bits of enum frame_trait. */
static inline bool cfi_row_has(const struct cfi_row *row, uint32_t traits)
{
	return row->traits.flags & traits;
}

/* The rule for a register, or one of kind RULE_UNSPECIFIED. */
static inline struct register_rule cfi_row_rule(const struct cfi_row *row, uint8_t target)
{
	for (size_t i = 0; i < row->rule_count; i++) {
		if (row->rules[i].target == target)
			return row->rules[i];
	}
	return (struct register_rule){ .kind = RULE_UNSPECIFIED };
}
