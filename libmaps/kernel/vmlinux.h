// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's ELF file. Errors are clauses that can follow "PATH: ". */
#pragma once

#include "libimage/elf/file.h"

/*
 * The ELF address that sessions assign to `_text`, so that sessions from several boots can be
 * merged. It is the usual link address on x86-64.
 */
#define KERNEL_TEXT_VADDR UINT64_C(0xffffffff81000000)

/*
 * Opens `path` if its build id is `build_id`, in hex, and reads its sections. Adding `shift` to a
 * session's address gives the file's. After a failure too, `source` and `file` must be closed.
 */
MUST_CHECK struct error *vmlinux_open(const char *path, const char *build_id,
				      struct elf_source *source, struct elf_file *file,
				      uint64_t *shift);
