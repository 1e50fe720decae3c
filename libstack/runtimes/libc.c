// SPDX-License-Identifier: GPL-3.0-or-later
/* The start-up code of C libraries, and the functions that it calls. */
#include "libstack/runtimes/runtime.h"

static const struct known_function functions[] = {
	{ "main", FUNCTION_ENTRY },
	{ "__libc_start_call_main", FUNCTION_ENTRY },
	{ "__libc_start_main", FUNCTION_ENTRY },
	{ "start_thread", FUNCTION_ENTRY },
	{ "_dl_start_user", FUNCTION_OUTERMOST },
	{ "_start", FUNCTION_LIKELY_OUTERMOST }, /* with an ELF file, e_entry decides */
};

static enum function_kind classify_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
		if (strcmp(name, functions[i].name) == 0)
			return functions[i].kind;
	}
	return FUNCTION_ORDINARY;
}

const struct runtime runtime_libc = { .classify_function = classify_function };
