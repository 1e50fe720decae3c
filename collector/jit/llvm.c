// SPDX-License-Identifier: GPL-3.0-or-later
/* LLVM's JITs, and others that follow perf's convention, write a jitdump below JITDUMPDIR. */

#include "collector/jit/engine.h"

static struct error *set_variables(void *state, const struct jit_directories *directories,
				   struct buffer *block)
{
	(void)state;
	variables_set_default(block, "JITDUMPDIR", directories->output);
	return NULL;
}

const struct jit_engine llvm_engine = { .set_variables = set_variables };
