// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens a CPython in made-up memory, for the unit tests and the fuzzer. */
#pragma once

#include <elf.h>

#include "libstack/runtimes/runtime.h"
#include "tests/unit/fake_memory.h"

#define PYTHON_BASE UINT64_C(0x10000)

/* _PyRuntime is at the start of the memory, which is also its value in the file. */
static inline struct error *open_made_python(struct fake_memory *fake, uint32_t version,
					     struct runtime_instance **instance)
{
	struct runtime_symbol symbols[] = {
		{ .name = "_PyRuntime", .address = { PYTHON_BASE } },
		{ .name = "Py_Version" },
		{ .name = "_PyEval_EvalFrameDefault", .address = { 0x1000 }, .size = 0x100 },
	};
	const struct runtime_target target = { .path = "python",
					       .machine = EM_X86_64,
					       .symbols = { symbols, ARRAY_COUNT(symbols) },
					       .memory = &fake->memory,
					       .wants_stacks = true };

	memcpy(symbols[0].initial_value, fake->bytes,
	       MIN(fake->size, sizeof(symbols[0].initial_value)));
	memcpy(symbols[1].initial_value, &version, sizeof(version));
	TRY(runtime_cpython.open(&target, instance));
	(*instance)->runtime = &runtime_cpython;
	return NULL;
}
