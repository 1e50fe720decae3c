// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * With -X perf, CPython calls each Python function through its own copy of a small trampoline. A
 * perf map lacks the trampoline's bytes, but its size shows which version it is.
 */
#pragma once

#include "libstack/runtimes/runtime.h"

void python_describe_trampoline(const struct jit_code *code, const struct cpu *cpu,
				struct jit_hints *hints);
