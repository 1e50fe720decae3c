// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs the DW_CFA_... instructions of an FDE, and yields the rows that they describe. It knows no
 * CPU. The work is linear in the number of instructions, and memory is bounded by CFI_MAX_STATES.
 * An invalid instruction ends its FDE; the rows before it still count.
 */
#pragma once

#include "libbase/vector.h"
#include "libimage/unwind/cfi_reader.h"
#include "libimage/unwind/register_rule.h"

enum {
	CFI_MAX_STATES = 1024, /* nested DW_CFA_remember_state instructions */
	CFI_MAX_EXPRESSION_BYTES = 255,
};

/* The rules in force. An expression's `offset` counts bytes from the start of the section. */
struct cfi_state {
	uint64_t registers_hash; /* kept up to date, as hashing all rules for each row is slow */
	struct register_rule cfa;
	struct register_rule registers[REGISTER_COUNT];
};

/* `state` holds for the next `size` bytes of code, which start where the last row ended. */
struct cfi_range {
	const struct cfi_state *state;
	uint64_t size; /* 0 at the end of the FDE */
	uint64_t hash; /* equal for equal rules, return column and kind of frame */
};

struct cfi_interpreter {
	const struct cfi_section *section;
	const struct cie *cie;
	struct cursor instructions;
	uint64_t location;
	uint64_t end;
	struct cfi_state state;
	VECTOR(struct cfi_state) remembered;
	bool is_out_of_memory;

	/* The result of the CIE's instructions, which the next FDE is likely to share. */
	struct cfi_state initial;
	uint64_t initial_cie_position;
};

void cfi_interpreter_init(struct cfi_interpreter *interpreter, const struct cfi_section *section);
void cfi_interpreter_deinit(struct cfi_interpreter *interpreter);

void cfi_interpreter_start(struct cfi_interpreter *interpreter, const struct fde *fde);

/* A lack of memory ends the FDE too, and sets `is_out_of_memory` for good. */
struct cfi_range cfi_interpreter_next(struct cfi_interpreter *interpreter);
