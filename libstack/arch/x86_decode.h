// SPDX-License-Identifier: GPL-3.0-or-later
/* What an x86 instruction does to control flow, the general registers and the stack. */
#pragma once

#include "libstack/arch/x86_encoding.h"

struct x86_mode {
	uint8_t word_size;
	uint8_t dwarf_numbers[X86_REGISTERS]; /* by enum x86_register */
};

/* See decode() in `struct cpu`. */
MUST_CHECK bool x86_decode(const struct x86_mode *mode, struct cursor code,
			   struct elf_vaddr address, struct instruction *instruction);
