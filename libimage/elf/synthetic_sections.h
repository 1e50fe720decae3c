// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Rebuilds, from the program headers and PT_DYNAMIC, the sections that name functions, for a file
 * whose section table was removed, as by sstrip or `llvm-objcopy --strip-sections`. The readers of
 * symbols and PLT stubs then treat it like any other stripped file.
 */
#pragma once

#include "libimage/elf/file.h"

/*
 * Does nothing if the file has sections, and leaves out whatever is damaged. Call it only after
 * elf_file_identify(), since sessions store an identity that covers real sections alone.
 */
MUST_CHECK struct error *synthetic_sections_add(struct elf_file *file);
