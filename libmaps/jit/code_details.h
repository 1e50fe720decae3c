// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the bytes and source positions of JIT code from its jitdump, once the code is sampled. */
#pragma once

#include "libmaps/jit/code.h"

/* Fills in `details`, unless that has been done. What is missing or damaged is left empty. */
MUST_CHECK struct error *jit_code_read(struct jit_code *code);

/* After jit_code_read(): the source positions at an address, the innermost first. */
size_t jit_code_positions(const struct jit_code *code, struct runtime_addr address,
			  const struct source_position **positions);
