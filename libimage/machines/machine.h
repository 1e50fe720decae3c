// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What reading an ELF file needs to know about its kind of CPU, which is mostly the instructions
 * that linkers put into PLT stubs. To add a machine:
 *
 * 1. Write libimage/machines/NAME.c, which defines a `struct elf_machine`, and list it in
 *    libimage/local.mk. Any member but `number` may be left out.
 * 2. Declare it below, and add it to the table in machines.c.
 * 3. Check the names of stubs against each linker's output, as tests/unit/elf/linkers.c does.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/cursor.h"

struct stub_code {
	struct cursor bytes; /* to the end of the section */
	struct elf_vaddr address;
	struct elf_vaddr got; /* from find_got_base(), or 0 */
};

static inline void stub_code_advance(struct stub_code *code, size_t size)
{
	cursor_bytes(&code->bytes, size);
	code->address.value += size;
}

struct elf_machine {
	uint16_t number;       /* e_machine */
	uint64_t symbol_flags; /* the bits of a function symbol's value that are not its address */
	uint32_t irelative_type; /* R_..._IRELATIVE */
	bool has_addend_in_slot; /* a relocation's 32-bit addend is in its GOT slot */
	uint8_t stub_alignment;	 /* not 0 if there is a decode_stub() */

	/* The size of the stub that `code` starts with, or 0. Sets the GOT slot that it jumps
	 * through. */
	size_t (*decode_stub)(const struct stub_code *code, struct elf_vaddr *slot);

	/* Whether `code` starts by jumping to a fixed address, and if so, where. */
	bool (*decode_jump)(const struct stub_code *code, struct elf_vaddr *target);

	/*
	 * Whether `code` may start by calling a fixed address or computing it, and if so, which. It
	 * is tried at every byte, and may say so wrongly.
	 */
	bool (*decode_call)(const struct stub_code *code, struct elf_vaddr *target);

	/* If stubs reach the GOT through a register: its value, given the start of .plt. */
	struct elf_vaddr (*find_got_base)(struct cursor plt_head, struct elf_vaddr got_plt);
};

extern const struct elf_machine elf_machine_aarch64;
extern const struct elf_machine elf_machine_arm;
extern const struct elf_machine elf_machine_i386;
extern const struct elf_machine elf_machine_x86_64;
