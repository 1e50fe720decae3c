// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Splits an x86 instruction into its fields, whatever it means. It knows the layouts of the legacy,
 * VEX, EVEX and XOP encodings, in 32-bit and 64-bit mode. See the Intel SDM, volume 2, chapter 2.
 */
#pragma once

#include "libbase/cursor.h"
#include "libstack/arch/instruction.h"

/* The general registers, as instructions number them. */
enum x86_register {
	X86_AX,
	X86_CX,
	X86_DX,
	X86_BX,
	X86_SP,
	X86_BP,
	X86_SI,
	X86_DI,
	X86_R11 = 11,
	X86_REGISTERS = 16,
};

enum x86_opcode_map {
	X86_MAP_ONE_BYTE,
	X86_MAP_0F,
	X86_MAP_0F38,
	X86_MAP_0F3A,
	X86_MAP_FP16 = 5,
	X86_MAP_XOP8 = 8,
	X86_MAP_XOP9,
	X86_MAP_XOPA,
};

enum x86_operand_kind {
	X86_OPERAND_NONE,     /* there is no ModRM byte */
	X86_OPERAND_REGISTER, /* the register `rm` */
	X86_OPERAND_BASED,    /* memory at the register `rm` plus `displacement` */
	X86_OPERAND_FIXED,    /* memory at an absolute or RIP-relative address */
	X86_OPERAND_COMPUTED, /* any other memory, as with an index or a segment */
};

struct x86_encoding {
	bool is_64bit; /* the mode */
	uint8_t size;
	uint8_t operand_size; /* 2, 4 or 8, as the prefixes say */
	uint8_t simd_prefix;  /* 0x66, 0xf2, 0xf3 or 0; in a VEX prefix too */
	bool has_rex;
	bool has_vex; /* or EVEX, or XOP */
	enum x86_opcode_map map;
	uint8_t opcode;

	/* Register numbers include their extension bits. */
	enum x86_operand_kind operand;
	uint8_t reg;
	uint8_t rm; /* with no ModRM byte, the register in the opcode's low bits */
	uint8_t vvvv;
	int32_t displacement;
	int32_t immediate; /* sign-extended; of a longer one, the first four bytes */
};

/* Fails if the bytes are cut short, or no instruction has that layout. */
MUST_CHECK bool x86_encoding_read(struct cursor code, bool is_64bit, struct x86_encoding *encoding);
