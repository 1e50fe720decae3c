// SPDX-License-Identifier: GPL-3.0-or-later
/* A function's machine code, as instructions in basic blocks. A call does not end a block. */
#pragma once

#include "libbase/cursor.h"
#include "report/names/binutils.h"

struct block_instruction {
	struct elf_vaddr address;
	struct elf_vaddr operand; /* the address that it names, or 0 */
	const struct instruction_class *class;
	uint32_t size;
	bool starts_block;
	uint32_t block; /* an index */
	double samples; /* for the caller to set */
};

/* The padding that follows a block is part of it. */
struct block {
	const struct block_instruction *last; /* that is not padding, if the block has any other */
	double frequency;		      /* see frequency_estimate() */
};

/* Starts as all zeroes, and must not move. It holds one function at a time. */
struct blocks {
	VECTOR(struct block_instruction) instructions;
	VECTOR(struct block) all; /* in the order of their addresses */
	struct elf_vaddr start;
	size_t size;

	struct disassembler *decoder;
	struct buffer text;
	struct elf_vaddr operand; /* of the instruction that is being disassembled */
};

/* `machine` is ELF's e_machine. The error is a clause that can follow "PATH: ". */
MUST_CHECK struct error *blocks_init(struct blocks *blocks, uint16_t machine);
void blocks_deinit(struct blocks *blocks);

/* Disassembles the function at `start`. `code` must not be empty. */
MUST_CHECK struct error *blocks_decode(struct blocks *blocks, struct elf_vaddr start,
				       struct cursor code);

/* The instruction that holds `address`, or NULL if that lies outside the function. */
struct block_instruction *blocks_find(const struct blocks *blocks, struct elf_vaddr address);

/* Where a direct jump or branch leads within the function. Otherwise NULL. */
struct block_instruction *blocks_jump_target(const struct blocks *blocks,
					     const struct block_instruction *instruction);
