// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes instructions at any address of an image, and reads its code in small cached blocks. */
#pragma once

#include "libstack/arch/cpu.h"
#include "libstack/derive/callee_cache.h"

struct code_source {
	const struct cpu *cpu; /* it must have decode() */

	/* Copies up to `size` bytes of executable code, and returns how many there were. */
	size_t (*read)(const void *context, struct elf_vaddr address, void *bytes, size_t size);

	/* Judges a PLT stub by its name, or gives CALLEE_MAY_RETURN. May be NULL. */
	enum callee_kind (*classify_import)(const void *context, struct elf_vaddr address);

	const void *context;
	uint64_t id; /* sources with different code have different ids */
};

enum {
	CODE_BLOCK_BYTES = 1024,
	CODE_BLOCKS = 16,
};

struct code_reader {
	struct code_source source;
	struct code_extent {
		struct elf_vaddr start;
		size_t size;
	} extents[CODE_BLOCKS];
	uint8_t blocks[CODE_BLOCKS][CODE_BLOCK_BYTES + INSTRUCTION_MAX_BYTES];
};

void code_reader_init(struct code_reader *reader, struct code_source source);

/* Fails if there is no valid instruction at `address`. */
MUST_CHECK bool code_reader_decode(struct code_reader *reader, struct elf_vaddr address,
				   struct instruction *instruction);

/* Finds the call instruction that ends at `return_address`. Fails if none does. */
MUST_CHECK bool code_find_call(struct code_source source, struct elf_vaddr return_address,
			       struct elf_vaddr *call);

/* Whether a call instruction ends there. It is quicker, since it need not choose among several. */
bool code_follows_call(struct code_source source, struct elf_vaddr return_address);

/* The CPU's signal trampoline that starts at `address` or holds it, or NULL. */
const struct signal_trampoline *code_find_signal_trampoline(struct code_source source,
							    struct elf_vaddr address);
