// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The three kinds of address. Each is a type of its own, so that the compiler refuses to mix them
 * or to convert one twice.
 */
#pragma once

#include <stdint.h>

/* Where code was in a running process or kernel. */
struct runtime_addr {
	uint64_t value;
};

/* Where it is in its file. */
struct file_offset {
	uint64_t value;
};

/* Where the linker put it: the address in symbol tables, unwind rules and debug data. */
struct elf_vaddr {
	uint64_t value;
};
