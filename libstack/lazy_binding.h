// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The frames of lazy binding on aarch64. The first stub of a PLT has neither CFI nor a symbol. It
 * pushes 16 bytes and jumps to the dynamic linker, whose CFI in glibc leaves those bytes out. Taken
 * at face value, both give the caller a wrong stack pointer.
 */
#pragma once

#include "libimage/image.h"
#include "libstack/arch/cpu.h"

/* Fails if `address` is in neither, or if the CPU has no link register. */
MUST_CHECK bool lazy_binding_find_layout(const struct image *image, const struct cpu *cpu,
					 struct elf_vaddr address, bool is_caller,
					 struct frame_layout *layout);
