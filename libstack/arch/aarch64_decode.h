// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes A64 instructions, as far as they affect control flow and the general registers. */
#pragma once

#include "libbase/cursor.h"
#include "libstack/arch/instruction.h"

/* DWARF numbers. Those of x0 to x30 are also their numbers in an instruction. */
enum {
	AARCH64_FP = 29,
	AARCH64_LR = 30,
	AARCH64_SP = 31,
	AARCH64_PC = 32,
};

enum {
	AARCH64_INSTRUCTION_BYTES = 4
};

bool aarch64_decode(struct cursor code, struct elf_vaddr address, struct instruction *instruction);
