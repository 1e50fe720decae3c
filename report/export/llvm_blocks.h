// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Estimates how often each instruction of a function ran, from samples alone.
 *
 * The instructions of a basic block run equally often, yet samples pile up behind the slow ones,
 * and a long block gets more than a short one. So each instruction is given its block's mean.
 */
#pragma once

#include "libbase/cursor.h"
#include "report/names/binutils.h"

struct block_instruction {
	struct elf_vaddr address;
	double samples;
	bool starts_block;
};

/* Starts as all zeroes, and must not move. It holds one function at a time. */
struct blocks {
	VECTOR(struct block_instruction) instructions;

	struct disassembler *decoder;
	struct buffer text;
	struct elf_vaddr operand; /* the address that the last instruction named, or 0 */
};

/* `machine` is ELF's e_machine. The error is a clause that can follow "PATH: ". */
MUST_CHECK struct error *blocks_init(struct blocks *blocks, uint16_t machine);
void blocks_deinit(struct blocks *blocks);

/*
 * Disassembles the function at `start` and splits it into basic blocks. `code` must not be empty.
 */
MUST_CHECK struct error *blocks_decode(struct blocks *blocks, struct elf_vaddr start,
				       struct cursor code);

/* The instruction that holds `address`, which must lie in the function. */
struct block_instruction *blocks_find(const struct blocks *blocks, struct elf_vaddr address);

/* Replaces each instruction's samples with the mean of its block. */
void blocks_average(struct blocks *blocks);
