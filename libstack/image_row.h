// SPDX-License-Identifier: GPL-3.0-or-later
/* Works out the row for an address of a file: from its unwind table, or else from its code. */
#pragma once

#include "libimage/image.h"
#include "libstack/cfi_row.h"

/*
 * Fills in a zeroed builder, if only with a row that says that nothing is known. The image must be
 * loaded. With `is_caller`, the address is within a call, and not at the start of an instruction.
 */
void image_row_build(const struct image *image, struct elf_vaddr address, bool is_caller,
		     union row_builder *builder);
