// SPDX-License-Identifier: GPL-3.0-or-later
/* Converts an unwind table's row, or a frame that was read from machine code, into a cfi_row. */
#pragma once

#include "libimage/unwind/unwind_table.h"
#include "libstack/derive/frame.h"

/* Fills in a zeroed builder. Fails, and leaves it zeroed, if the table has no usable row. */
MUST_CHECK bool row_from_table(const struct unwind_table *table, const struct cpu *cpu,
			       struct elf_vaddr address, union row_builder *builder);

/* Fills in a zeroed builder. */
void row_from_derived_frame(const struct derived_frame *frame, const struct cpu *cpu,
			    union row_builder *builder);

/* Fills in a zeroed row. */
void row_from_layout(struct frame_layout layout, const struct cpu *cpu, struct cfi_row *row);

/* Fills in a zeroed row, for a PC in the trampoline. */
void row_from_signal_trampoline(const struct signal_trampoline *trampoline, const struct cpu *cpu,
				struct cfi_row *row);
