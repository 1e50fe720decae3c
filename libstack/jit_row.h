// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Works out the row for an address in JIT code: from its jitdump's unwind record, or else from its
 * bytes. Code of which neither is known is taken to keep a frame pointer.
 */
#pragma once

#include "libmaps/jit/code.h"
#include "libstack/cfi_row.h"

/* Fills in a zeroed builder. With `is_caller`, the address is within a call. */
MUST_CHECK struct error *jit_row_build(struct jit_code *code, struct runtime_addr address,
				       bool is_caller, union row_builder *builder);
