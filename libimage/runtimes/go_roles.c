// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/go_roles.h"

#include "libbase/text.h"

static const struct {
	const char *name;
	enum go_role role;
} assembly_functions[] = {
	/* Before Go 1.17, no flag marks these. */
	{ "runtime.goexit", GO_OUTERMOST },
	{ "runtime.rt0_go", GO_OUTERMOST },

	/* Go's own traceback stops here, but the signal frame leads on. */
	{ "runtime.sigtramp", GO_ORDINARY },
	{ "runtime.sigreturn", GO_SIGNAL_RETURN },
	{ "runtime.sigreturn__sigaction", GO_SIGNAL_RETURN },

	{ "runtime.asyncPreempt", GO_INJECTED },
	{ "runtime.debugCallV2", GO_INJECTED },
	{ "runtime.sigpanic0", GO_INJECTED },
	{ "runtime.duffcopy", GO_DUFF_DEVICE },
	{ "runtime.duffzero", GO_DUFF_DEVICE },

	{ "runtime.systemstack", GO_RUNS_CLOSURE },
	{ "runtime.asmcgocall", GO_CALLS_C },
	{ "runtime.asmcgocall_no_g", GO_SWITCHES },
	{ "runtime.cgocallback", GO_SWITCHES },
	{ "runtime.cgocallback_gofunc", GO_SWITCHES },
	{ "runtime.callCgoMmap", GO_SWITCHES },
	{ "runtime.callCgoMunmap", GO_SWITCHES },
	{ "runtime.callCgoSigaction", GO_SWITCHES },
	{ "runtime.sigfwd", GO_SWITCHES },
	{ "racecall", GO_SWITCHES },

	/* These call the vDSO, on the thread's own stack. */
	{ "runtime.nanotime", GO_SWITCHES },
	{ "runtime.nanotime1", GO_SWITCHES },
	{ "runtime.vgetrandom1", GO_SWITCHES },
	{ "runtime.walltime", GO_SWITCHES },
	{ "runtime.walltime1", GO_SWITCHES },
	{ "time.now", GO_SWITCHES },

	{ "gogo", GO_LEAVES_CALLER },
	{ "runtime.gogo", GO_LEAVES_CALLER },
	{ "runtime.mcall", GO_LEAVES_CALLER },
	{ "runtime.morestack", GO_HIDES_CALLER },
	{ "runtime.clone", GO_STARTS_THREAD },
};

enum go_role go_function_role(const struct go_table *table, const struct go_function *function)
{
	if (strcmp(function->name, "runtime.sigpanic") == 0)
		return GO_INJECTED;

	/* A function in assembly may have a wrapper of the same name, which is ordinary code. */
	if (!text_ends_with(go_function_file(table, function, 0), ".s"))
		return strcmp(function->name, "runtime.mstart") == 0 ? GO_OUTERMOST : GO_ORDINARY;

	for (size_t i = 0; i < ARRAY_COUNT(assembly_functions); i++) {
		if (strcmp(function->name, assembly_functions[i].name) == 0)
			return assembly_functions[i].role;
	}
	if (function->flags & GO_TOP_FRAME)
		return GO_OUTERMOST;
	return function->flags & GO_WRITES_SP ? GO_UNKNOWN_SP : GO_ORDINARY;
}
