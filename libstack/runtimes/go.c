// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Go. Its frames are described by its own tables: see libimage/runtimes/. Names are for imports
 * that have nothing else, and for a release whose tables are not understood, since Go's DWARF
 * neither marks the outermost frame nor follows a switch of stacks.
 */
#include "libbase/text.h"
#include "libstack/runtimes/runtime.h"

#define PREFIX "runtime."

static const struct known_function functions[] = {
	{ "goexit", FUNCTION_OUTERMOST },
	{ "mstart", FUNCTION_OUTERMOST },
	{ "rt0_go", FUNCTION_OUTERMOST },
	{ "mcall", FUNCTION_OUTERMOST },
	{ "clone", FUNCTION_OUTERMOST },
	{ "morestack", FUNCTION_SWITCHES_STACK },
	{ "systemstack", FUNCTION_SWITCHES_STACK },
	{ "asmcgocall", FUNCTION_SWITCHES_STACK },

	/*
	 * Preemption enters the scheduler by morestack(), which from here on serves no goroutine.
	 */
	{ "goschedImpl", FUNCTION_ENTRY },
	{ "gopreempt_m", FUNCTION_ENTRY },
	{ "preemptPark", FUNCTION_ENTRY },
};

static bool probe(const struct image *image)
{
	return image_has_section(image, ".go.buildinfo");
}

static enum function_kind classify_function(const char *name)
{
	if (!text_starts_with(name, PREFIX))
		return FUNCTION_ORDINARY;

	name += strlen(PREFIX);
	for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
		if (!text_starts_with(name, functions[i].name))
			continue;

		/* Functions in assembly have a suffix for their calling convention. */
		const char *suffix = name + strlen(functions[i].name);
		if (!*suffix || strcmp(suffix, ".abi0") == 0)
			return functions[i].kind;
	}
	return FUNCTION_ORDINARY;
}

const struct runtime runtime_go = {
	.probe = probe,
	.language = LANGUAGE_GO,
	.classify_function = classify_function,
};
