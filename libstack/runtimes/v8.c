// SPDX-License-Identifier: GPL-3.0-or-later
/* V8, the JavaScript engine of Node and Chromium. It walks its own stacks by frame pointers. */
#include "libbase/text.h"
#include "libmaps/jit/dump.h"
#include "libstack/runtimes/runtime.h"
#include "libstack/runtimes/v8_lines.h"

/* Built-ins are part of the binary, but have no unwind data. */
static enum function_kind classify_function(const char *name)
{
	return text_starts_with(name, "Builtins_") ? FUNCTION_LAZY_FRAME : FUNCTION_ORDINARY;
}

/* Baseline code has no prologue of its own, and calls a built-in for it. */
static void describe_jit_code(const struct jit_code *code, const struct cpu *cpu,
			      struct jit_hints *hints)
{
	(void)cpu;
	if (code->dump && code->dump->dialect == &v8_jitdump_dialect)
		hints->may_call_for_prologue = true;
}

const struct runtime runtime_v8 = {
	.classify_function = classify_function,
	.describe_jit_code = describe_jit_code,
	.jitdump_dialect = &v8_jitdump_dialect,
};
