// SPDX-License-Identifier: GPL-3.0-or-later
/* Builds the row for an address in an ELF image, from its unwind table or else its machine code. */
#pragma once

#include "libimage/image.h"
#include "libstack/cfi_row.h"
#include "libstack/derive/callee_cache.h"

/*
 * Fills in a zeroed builder. It cannot fail: the row's kind shows when no rules were found. The
 * image must be loaded. With `is_caller`, `address` is a return address minus 1, so it points into
 * a call instruction. `callees` may be NULL, which makes code with no unwind data much slower.
 */
void image_row_build(const struct image *image, struct callee_cache *callees,
		     struct elf_vaddr address, bool is_caller, union row_builder *builder);
