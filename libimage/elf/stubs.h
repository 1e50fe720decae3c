// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes the few instructions that linkers put into PLT stubs: x86-64, i386 and AArch64. */
#pragma once

#include "libbase/cursor.h"
#include "libimage/elf/types.h"

struct stub_code {
	uint16_t machine;
	struct cursor bytes; /* to the end of the section */
	struct elf_vaddr address;
	struct elf_vaddr got; /* what %ebx holds in position-independent i386 code, or 0 */
};

struct stub {
	struct elf_vaddr slot; /* the GOT slot that it jumps through */
	struct elf_vaddr start;
	uint64_t size;
};

/* Steps over the next stub and anything before it. Returns false when there are no more. */
MUST_CHECK bool stub_next(struct stub_code *code, struct stub *stub);

/* Whether `code` starts by jumping to a fixed address, and if so, where. */
MUST_CHECK bool stub_jump_target(struct stub_code code, struct elf_vaddr *target);

/* What %ebx must hold for the head of an i386 PLT to reach the `.got.plt` at `got_plt`. */
struct elf_vaddr stub_got_base(struct cursor head, struct elf_vaddr got_plt);
