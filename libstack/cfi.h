// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns call frame information, from .eh_frame or .debug_frame, into rules. libdw parses it. */
#pragma once

#include <elfutils/libdw.h>

#include "libimage/elf/file.h"
#include "libstack/cpu.h"

enum {
	RULE_MAX_OPERATIONS = 128
};

/* Room for any rule. Zero it before use, so that equal rules have equal bytes. */
union row_builder {
	struct cfi_row row;
	uint8_t bytes[sizeof(struct cfi_row) + RULE_MAX_OPERATIONS * sizeof(struct operation)];
};

/* One section's worth. All zeroes is one that has no rules. */
struct cfi {
	Dwarf_CFI *handle;
	Dwarf *dwarf;
	Elf *wrapper;
	struct buffer wrapper_bytes;
	size_t bytes;
};

/* Reads all that it will ever need, so the file may change afterwards; it must stay open. */
MUST_CHECK struct error *cfi_open_eh_frame(struct cfi *cfi, const struct cpu *cpu,
					   const struct elf_file *file);

/* Keeps nothing of the file. A missing or damaged section gives no rules, and is no failure. */
MUST_CHECK struct error *cfi_open_debug_frame(struct cfi *cfi, const struct elf_file *file);

/* For an .eh_frame that is in no file, and lies at `start`. Keeps a copy of it. */
MUST_CHECK struct error *cfi_open_bytes(struct cfi *cfi, const struct cpu *cpu,
					struct cursor eh_frame, struct elf_vaddr start);

void cfi_close(struct cfi *cfi);

/* Fails where the section has no usable rule, and then leaves the draft zeroed. */
MUST_CHECK bool cfi_decode(const struct cfi *cfi, const struct cpu *cpu, struct elf_vaddr address,
			   union row_builder *draft);
