// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/arch/x86.h"

#include <dwarf.h>

bool x86_keeps_frame_pointer(const struct cpu *cpu, const struct cfi_row *row)
{
	struct register_rule rule = cfi_row_rule(row, cpu->frame_pointer);

	if (rule.kind == RULE_OFFSET)
		return row->cfa.kind == RULE_REGISTER && row->cfa.source == cpu->frame_pointer &&
		       row->cfa.offset == 2 * cpu->word_size && rule.offset == -row->cfa.offset;
	if (rule.kind != RULE_EXPRESSION)
		return false;

	/* In a function that aligns its stack, gcc says "saved where the frame pointer points". */
	const struct operation *last = &row->operations[rule.offset + rule.length - 1];
	return last->code == DW_OP_breg0 + cpu->frame_pointer && !last->operand;
}
