// SPDX-License-Identifier: GPL-3.0-or-later
/* What a function's name and code say about its frame, where unwind data is silent or wrong. */
#pragma once

#include "libimage/elf/file.h"
#include "libstack/cpu.h"

/* For code of which nothing at all is known, such as a JIT's. */
extern const struct cfi_row row_frame_pointer;

struct code_location {
	const struct elf_file *file; /* NULL if it can no longer be trusted */
	const struct cpu *cpu;	     /* NULL if it gets only the kernel's chain */
	struct elf_vaddr address;
	bool is_caller; /* the address is within a call, and not at the start of an instruction */
	struct image_function function; /* all zeroes if none is known */
};

/* Fills in a zeroed rule for code that has no unwind data. */
void fallback_row(const struct code_location *place, struct cfi_row *row);

/*
 * Fills in a zeroed rule for a return address that is `words` above the stack pointer. With
 * `has_saved_fp`, the caller's frame pointer is in the word below it.
 */
void fallback_frameless(struct cfi_row *row, const struct cpu *cpu, int words, bool has_saved_fp);

/* Amends a rule by what is known about the start-up code of C libraries and of Go. */
void fallback_by_name(const char *name, struct cfi_row *row);
