// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds a file's call frame information, and derives function bounds and unwind rules from it. */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"
#include "libimage/unwind/runtime_rows.h"

/*
 * Each FDE covers one function. These add an unnamed range for each FDE, of .eh_frame or of
 * .debug_frame, that starts outside all indexed functions.
 */
MUST_CHECK struct error *frames_read_eh(const struct elf_file *file, struct functions *functions);
MUST_CHECK struct error *frames_read_debug(const struct elf_file *file,
					   struct functions *functions);

/*
 * Appends the bytes of the file's unwind table to `out`. Stripping moves .debug_frame to the debug
 * file, which may be NULL. A section that is missing or unreadable gives no rows, and is no
 * failure. The sections of both files must have been read.
 */
MUST_CHECK struct error *frames_build_unwind_table(const struct elf_file *file,
						   const struct elf_file *debug_file,
						   struct buffer *out);

/*
 * The same for a file whose runtime has tables of its own. They replace .debug_frame, which says
 * less about the same code, and is wrong where that code switches stacks.
 */
MUST_CHECK struct error *frames_build_runtime_table(const struct elf_file *file,
						    const struct runtime_rows *rows,
						    struct buffer *out);
