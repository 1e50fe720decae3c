// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The three kinds of address. Each is a type of its own, so that the compiler refuses to mix them
 * or to convert one twice.
 */
#pragma once

#include <stdint.h>

/* A virtual address in a running process or kernel. */
struct runtime_addr {
	uint64_t value;
};

/* An offset into a file. */
struct file_offset {
	uint64_t value;
};

/* An ELF virtual address, before relocation: as in symbol tables, CFI and debug information. */
struct elf_vaddr {
	uint64_t value;
};
