// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel unwinds its own stacks. This only recognises a kernel thread's outermost frame. */
#include "libbase/text.h"
#include "libstack/runtimes/runtime.h"

static enum function_kind classify_function(const char *name)
{
	return text_starts_with(name, "ret_from_fork") ? FUNCTION_LIKELY_OUTERMOST
						       : FUNCTION_ORDINARY;
}

const struct runtime runtime_kernel = { .classify_function = classify_function };
