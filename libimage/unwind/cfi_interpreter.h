// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs the DW_CFA_... instructions of an FDE, and yields the rows that they describe. It knows no
 * CPU. The work is linear in the number of instructions, and the limits below bound the memory. An
 * invalid instruction ends its FDE; the rows before it still count.
 *
 * A large program has over a million instructions, but only thousands of distinct sets of rules. So
 * each set is stored once and known by its index, and the effect of an instruction on a set is
 * cached. Most instructions then cost one look-up.
 */
#pragma once

#include "libbase/error.h"
#include "libbase/table.h"
#include "libimage/unwind/cfi_reader.h"
#include "libimage/unwind/register_rule.h"

enum {
	CFI_MAX_STATES = 1024, /* nested DW_CFA_remember_state instructions */
	CFI_MAX_RULE_SETS = 1 << 18,
	CFI_MAX_EXPRESSION_BYTES = 255,
};

/* The rules in force, and all else that the effect of an instruction depends on. */
struct rule_set {
	struct register_rule cfa;
	struct register_rule registers[REGISTER_COUNT];
	int64_t data_alignment;
	uint32_t initial; /* the index of the set that DW_CFA_restore takes rules from */
	uint16_t return_column;
	uint16_t is_signal_frame;
};

struct cfi_transition {
	uint64_t key; /* a set's index and an instruction's bytes; 0 in a free entry */
	uint32_t result;
};

/* Where an expression first occurs, so that equal expressions make equal rules. */
struct cfi_expression {
	uint64_t hash;
	struct register_rule rule;
};

struct cfi_interpreter {
	const struct cfi_section *section;
	SET(struct rule_set) sets; /* an expression's `offset` is its position in the section */
	TABLE(uint64_t, struct cfi_expression) expressions;
	struct cfi_transition *transitions;
	unsigned transition_bits;
	bool is_out_of_memory;

	/* The result of the last CIE's instructions, which the next FDE is likely to share. */
	uint64_t cie_position;
	uint32_t cie_set;

	const struct cie *cie;
	struct cursor instructions;
	uint64_t location;
	uint64_t end;
	uint32_t set;
	uint32_t remembered_count;
	uint32_t remembered[CFI_MAX_STATES];
};

/* One row: the rules for `size` bytes of code, which start where the last row ended. */
struct cfi_range {
	uint32_t size;
	uint32_t set; /* an index in the interpreter's `sets` */
};

/* After a failure too, the interpreter may be deinitialized. */
MUST_CHECK struct error *cfi_interpreter_init(struct cfi_interpreter *interpreter,
					      const struct cfi_section *section);
void cfi_interpreter_deinit(struct cfi_interpreter *interpreter);

void cfi_interpreter_start(struct cfi_interpreter *interpreter, const struct fde *fde);

/*
 * Stores the FDE's next rows, and returns how many: fewer than `max` only at its end. A lack of
 * memory ends the FDE too, and sets `is_out_of_memory` for good.
 */
size_t cfi_interpreter_run(struct cfi_interpreter *interpreter, struct cfi_range *ranges,
			   size_t max);
