// SPDX-License-Identifier: GPL-3.0-or-later
/* Makes up for what compilers leave out of their CFI for aarch64. */
#pragma once

#include "libimage/image.h"
#include "libstack/arch/cpu.h"

/*
 * Whether the CFI at `address` may be right only at calls, so that a leaf's frame should be derived
 * from its instructions. Before LLVM 15, clang and rustc describe the whole prologue after its last
 * instruction, and no epilogue at all. Such a function has just two rows.
 */
bool cfi_refine_is_synchronous(const struct image *image, const struct cpu *cpu,
			       struct elf_vaddr address);

/*
 * Sets `keeps_frame_pointer` if the instructions from `function` up to `address` prove it. The row
 * cannot: gcc bases the CFA on the stack pointer although it keeps a frame pointer, and code that
 * keeps none often saves x29 beside x30 all the same.
 */
void cfi_refine_frame_pointer(const struct image *image, const struct cpu *cpu,
			      const struct image_function *function, struct elf_vaddr address,
			      struct cfi_row *row);
