// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The first functions of fibers, in those libraries whose code does not prove that it is the end of
 * a stack. See libstack/fiber_row.h for the others.
 */
#include <fnmatch.h>

#include "libstack/runtimes/runtime.h"

/* The names are patterns for fnmatch(). */
static const struct known_function functions[] = {
	/* Their CFI leads on to the stack of whoever resumed the fiber. */
	{ "caml_runstack", FUNCTION_FIBER_ENTRY },	   /* OCaml 5 */
	{ "stack_init_trampoline", FUNCTION_FIBER_ENTRY }, /* Rust's corosensei */

	/* Their return addresses are stale or were never written. */
	{ "_ZN8greenlet12UserGreenlet15inner_bootstrapE*", FUNCTION_FIBER_ENTRY },
	{ "_ZL13CoRoutineFuncP13stCoRoutine_tPv", FUNCTION_FIBER_ENTRY }, /* Tencent's libco */
	{ "_st_thread_main", FUNCTION_FIBER_ENTRY },			  /* State Threads */

	/* Imported text has no code to prove these from. */
	{ "__start_context", FUNCTION_LIKELY_OUTERMOST },
	{ "__startcontext", FUNCTION_LIKELY_OUTERMOST },
};

static enum function_kind classify_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
		if (*name == *functions[i].name && fnmatch(functions[i].name, name, 0) == 0)
			return functions[i].kind;
	}
	return FUNCTION_ORDINARY;
}

const struct runtime runtime_fibers = { .classify_function = classify_function };
