// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Builds the row for an address in JIT code, from the jitdump's unwind record or else from the
 * machine code. If neither is available, the code is assumed to keep a frame pointer.
 */
#pragma once

#include "libmaps/jit/code.h"
#include "libstack/cfi_row.h"

/* Fills in a zeroed builder. With `is_caller`, `address` is a return address minus 1. */
MUST_CHECK struct error *jit_row_build(struct jit_code *code, struct runtime_addr address,
				       bool is_caller, union row_builder *builder);
