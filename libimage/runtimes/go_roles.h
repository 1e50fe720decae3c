// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The functions of Go's runtime whose callers cannot be found from the size of their frame alone.
 */
#pragma once

#include "libimage/runtimes/go_table.h"

enum go_role {
	GO_ORDINARY,
	GO_OUTERMOST,
	GO_UNKNOWN_SP,	  /* it moves the stack pointer in some way that we do not know */
	GO_INJECTED,	  /* a signal handler makes the interrupted code appear to call it */
	GO_SIGNAL_RETURN, /* signal handlers return to it */
	GO_DUFF_DEVICE,	  /* its caller makes a frame record for it, below the stack pointer */

	/* These move the stack pointer, as a rule to another stack, and keep the frame pointer. */
	GO_SWITCHES,
	GO_RUNS_CLOSURE, /* systemstack() */
	GO_CALLS_C,	 /* asmcgocall() */

	/* These never return to the stack that they leave. */
	GO_LEAVES_CALLER, /* the scheduler, which works for no goroutine in particular */
	GO_HIDES_CALLER,  /* it still works for its caller, which only the heap records */
	GO_STARTS_THREAD, /* two threads run its code, each on a stack of its own */
};

enum go_role go_function_role(const struct go_table *table, const struct go_function *function);

static inline bool go_role_moves_sp(enum go_role role)
{
	return role >= GO_SWITCHES;
}
