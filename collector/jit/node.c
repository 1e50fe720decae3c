// SPDX-License-Identifier: GPL-3.0-or-later
/* Node writes a jitdump and logs into its working directory, and a perf map into /tmp. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collector/jit/engine.h"
#include "libbase/jitdump.h"
#include "libbase/text.h"
#include "libbase/tree_walk.h"

/* A Node that is killed loses the end of its jitdump. It writes its perf map line by line. */
#define NODE_FLAGS "--perf-prof --perf-basic-prof --interpreted-frames-native-stack"

enum {
	JITDUMP = 1 << 0,
	LOGS = 1 << 1,
	PERF_MAP = 1 << 2,
};

static struct error *set_variables(void *state, const struct jit_directories *directories,
				   struct buffer *block)
{
	(void)state;
	(void)directories;
	buffer_put_text(block, "NODE_OPTIONS=" NODE_FLAGS);
	variables_end_options(block, "NODE_OPTIONS");
	return NULL;
}

static unsigned files_of_option(const char *option)
{
	static const char *const logging[] = {
		"--prof",
		"--prof-cpp",
		"--ll-prof",
		"--log",
		"--logfile",
		"--log-all",
		"--log-code",
		"--log-deopt",
		"--log-ic",
		"--log-maps",
		"--log-source-code",
		"--log-function-events",
		"--log-timer-events",
	};

	if (strcmp(option, "--perf-prof") == 0)
		return JITDUMP | LOGS;
	if (text_starts_with(option, "--perf-basic-prof"))
		return PERF_MAP | LOGS;
	for (size_t i = 0; i < ARRAY_COUNT(logging); i++) {
		if (strcmp(option, logging[i]) == 0)
			return LOGS;
	}
	return 0;
}

/* Overwrites `text`. It splits finely enough to find the options inside a shell command too. */
static unsigned files_of_options(char *text)
{
	unsigned files = 0;

	/* V8 reads '_' in an option as '-'. */
	for (char *at = text; (at = strchr(at, '_'));)
		*at = '-';
	for (const char *word; (word = strsep(&text, " \t\n\"'=;"));)
		files |= files_of_option(word);
	return files;
}

static struct error *classify(struct buffer *variables, const char *command, unsigned *files)
{
	const char *options = variables_find(variables, "NODE_OPTIONS");
	const char *ours = strstr(options, NODE_FLAGS);
	if (!ours)
		return NULL;

	AUTO_BUFFER struct buffer others = { 0 };
	buffer_printf(&others, "%s %.*s %s", command, (int)(ours - options), options,
		      ours + strlen(NODE_FLAGS));
	TRY(buffer_check(&others));
	*files = (JITDUMP | LOGS | PERF_MAP) & ~files_of_options(buffer_text(&others));
	return NULL;
}

struct log_search {
	const struct process_files *process;
	bool should_remove;
	bool has_found;
};

static struct error *visit_log(void *context, const struct tree_entry *entry)
{
	struct log_search *search = context;
	char pattern[PROCESS_FILE_NAME_SIZE];

	snprintf(pattern, sizeof(pattern), "isolate-0x*-%u-v8.log", search->process->own_pid);
	if (fnmatch(pattern, entry->name, 0) != 0 ||
	    !process_file_is_new(search->process, entry->parent, entry->name))
		return NULL;
	search->has_found = true;
	if (search->should_remove)
		unlinkat(entry->parent, entry->name, 0);
	return NULL;
}

/* Only a log, or V8's padding in the jitdump's header, proves that the process was Node. */
static void remove_files(const struct process_files *process, unsigned files)
{
	static const uint32_t v8_padding = JITDUMP_V8_PADDING;
	struct log_search logs = { .process = process, .should_remove = files & LOGS };
	struct process_file_name dump = process_jitdump_name(process);
	bool is_v8 = false;

	for (size_t i = 0; process->has_outside_dump && i < process->directory_count; i++) {
		int directory = process->directories[i];
		error_destroy(tree_walk(directory, 1, visit_log, &logs));
		is_v8 |= logs.has_found ||
			 process_file_has_signature(directory, dump.text, &v8_padding,
						    sizeof(v8_padding));
		if (is_v8 && (files & JITDUMP))
			process_file_remove_if_new(process, directory, dump.text);
	}
	if (is_v8 && (files & PERF_MAP))
		process_file_remove_if_new(process, process->tmp,
					   process_perf_map_name(process).text);
}

const struct jit_engine node_engine = {
	.set_variables = set_variables,
	.classify = classify,
	.remove_files = remove_files,
};
