// SPDX-License-Identifier: GPL-3.0-or-later
/* CPython 3.12 and later write /tmp/perf-PID.map. */
#include <string.h>

#include "collector/jit/engine.h"
#include "libbase/text.h"

/* Python takes any number. This spelling distinguishes ours from one that a script sets later. */
#define ENABLED "001"

enum {
	PERF_MAP = 1 << 0
};

static struct error *set_variables(void *state, const struct jit_directories *directories,
				   struct buffer *block)
{
	(void)state;
	(void)directories;
	variables_set_default(block, "PYTHONPERFSUPPORT", ENABLED);
	return NULL;
}

static unsigned files_of_option(const char *previous, const char *option)
{
	return text_starts_with(option, strcmp(previous, "-X") == 0 ? "perf" : "-Xperf") ? PERF_MAP
											 : 0;
}

static struct error *classify(struct buffer *variables, const char *command, unsigned *files)
{
	*files =
		strcmp(variables_find(variables, "PYTHONPERFSUPPORT"), ENABLED) == 0 ? PERF_MAP : 0;
	return options_exclude_files(command, files_of_option, files);
}

static void remove_files(const struct process_files *process, unsigned files)
{
	static const char signature[] = " py::";
	struct process_file_name map = process_perf_map_name(process);

	if ((files & PERF_MAP) &&
	    process_file_has_signature(process->tmp, map.text, signature, strlen(signature)))
		process_file_remove_if_new(process, process->tmp, map.text);
}

const struct jit_engine python_engine = {
	.set_variables = set_variables,
	.classify = classify,
	.remove_files = remove_files,
};
