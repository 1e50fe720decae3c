// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the bounds of functions that have no symbol, in their unwind data: each FDE covers one
 * function. These add an unnamed range for each FDE that starts outside all indexed functions.
 */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"

MUST_CHECK struct error *frames_read_eh(const struct elf_file *file, struct functions *functions);
MUST_CHECK struct error *frames_read_debug(const struct elf_file *file,
					   struct functions *functions);
