// SPDX-License-Identifier: GPL-3.0-or-later
/* .NET writes a jitdump into the directory that it is given. */

#include "collector/jit/engine.h"

static struct error *set_variables(void *state, const struct jit_directories *directories,
				   struct buffer *block)
{
	static const char jitdump_only[] = "2";
	static const char single_stubs[] = "2";

	(void)state;
	if (variable_is_set("DOTNET_PerfMapEnabled") || variable_is_set("COMPlus_PerfMapEnabled"))
		return NULL;

	variables_set(block, "DOTNET_PerfMapEnabled", jitdump_only);
	/* .NET 10 gives up on its jitdump in the middle of the record for a block of stubs. */
	variables_set_default(block, "DOTNET_PerfMapStubGranularity", single_stubs);
	if (!variable_is_set("COMPlus_PerfMapJitDumpPath"))
		variables_set_default(block, "DOTNET_PerfMapJitDumpPath", directories->output);
	return NULL;
}

const struct jit_engine dotnet_engine = { .set_variables = set_variables };
