// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/top_options.h"

#include <unistd.h>

#include "libbase/users.h"
#include "libsession/directory.h"

/* Five seconds then give a busy CPU over a thousand samples, and cost little. */
#define DEFAULT_FREQUENCY "250"

/* The keys of options for `record` that have no letter. */
enum {
	OPTION_COMM = 256,
	OPTION_USER,
	OPTION_CGROUP,
	OPTION_WALL,
	OPTION_JIT,
	OPTION_CAPTURE,
	OPTION_UNWIND,
	OPTION_STACK_SIZE,
};

static const struct poptOption record_options[] = {
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p',
	  "these processes, with their threads and children", "PID[,PID...]" },
	{ "comm", 0, POPT_ARG_STRING, NULL, OPTION_COMM, "the running processes of this name",
	  "GLOB" },
	{ "user", 0, POPT_ARG_STRING, NULL, OPTION_USER,
	  "this user's processes (without root, the default is your own)", "NAME" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's', "everything (the default for root)", NULL },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, 'C', "these CPUs only", "0,2-3" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "whatever runs in this control group",
	  "PATH" },
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "what to sample (default: cycles, or cpu-clock without a PMU)", "SPEC[,SPEC...]" },
	{ "frequency", 'F', POPT_ARG_STRING, NULL, 'F',
	  "samples a second for each running thread (default: " DEFAULT_FREQUENCY ")", "HZ" },
	{ "wall", 0, POPT_ARG_NONE, NULL, OPTION_WALL, "sample elapsed time, running or waiting",
	  NULL },
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g', "record call stacks, which top always does",
	  NULL },
	{ "jit", 0, POPT_ARG_NONE, NULL, OPTION_JIT, "as for record", NULL },
	{ "capture", 0, POPT_ARG_STRING, NULL, OPTION_CAPTURE, "as for record", "auto|bpf|perf" },
	{ "unwind", 0, POPT_ARG_STRING, NULL, OPTION_UNWIND, "as for record", "auto|fp" },
	{ "stack-size", 0, POPT_ARG_STRING, NULL, OPTION_STACK_SIZE, "as for record", "BYTES" },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, 'k',
	  "the running kernel's ELF file, to annotate it", "FILE" },
	POPT_TABLEEND,
};

static const struct poptOption option_table[] = {
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where the key s saves a session (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)record_options, 0, NULL, NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)screen_option_table, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *pass_on(struct top_options *options, int key, const char *argument)
{
	const struct poptOption *option = record_options;
	AUTO_BUFFER struct buffer word = { 0 };
	string_id id;

	while (option->val != key)
		option++;
	buffer_printf(&word, "--%s", option->longName);
	TRY(buffer_check(&word));
	TRY(string_pool_add(&options->words, buffer_text(&word), &id));
	TRY(vector_push(&options->record_arguments, string_pool_text(&options->words, id)));
	if (!argument)
		return NULL;
	TRY(string_pool_add(&options->words, argument, &id));
	return vector_push(&options->record_arguments, string_pool_text(&options->words, id));
}

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct top_options *options = settings;

	if (screen_options_have(key))
		return screen_options_take(&options->screen, key, argument);
	if (key == 'd') {
		options->save_directory = argument;
		return *argument ? NULL : error_usage("--session-dir needs a directory");
	}
	options->has_frequency |= key == 'F';
	options->has_target |= key == 'p' || key == 's' || key == OPTION_COMM ||
			       key == OPTION_USER || key == OPTION_CGROUP;
	return pass_on(options, key, argument);
}

static const struct command command = {
	.name = "hotbin top",
	.operands = "[OPTION...] [--] [COMMAND [ARG...]]",
	.summary = "Show where the last five seconds went, as they pass. There, ? lists the keys.",
	.examples = "  hotbin top\n"
		    "  hotbin top --comm 'postgres*'\n"
		    "  hotbin top --wall -p 812\n",
	.options = option_table,
	.on_option = on_option,
	.wraps_command = true,
};

static struct error *add_default_target(struct top_options *options)
{
	CLEANUP(users_deinit) struct users users = { 0 };
	const char *name;

	if (geteuid() == 0)
		return pass_on(options, 's', NULL);
	TRY(users_name(&users, geteuid(), &name));
	return pass_on(options, OPTION_USER, name);
}

struct error *top_options_parse(struct top_options *options, int argc, const char **argv)
{
	options->save_directory = SESSION_DEFAULT_DIRECTORY;
	TRY(command_parse(&command, argc, argv, options, &options->line));
	if (options->line.help_shown)
		return NULL;
	TRY(screen_options_finish(&options->screen, &options->selection));

	/* The collector has just looked for debug files, and a search each second is slow. */
	options->selection.keeps_recorded_names = true;

	TRY(pass_on(options, 'g', NULL));
	if (!options->has_frequency)
		TRY(pass_on(options, 'F', DEFAULT_FREQUENCY));
	if (!options->has_target && !options->line.operand_count)
		TRY(add_default_target(options));
	TRY(vector_push(&options->record_arguments, "--"));
	for (size_t i = 0; i <= options->line.operand_count; i++)
		TRY(vector_push(&options->record_arguments, options->line.operands[i]));
	return NULL;
}

void top_options_deinit(struct top_options *options)
{
	vector_deinit(&options->record_arguments);
	string_pool_deinit(&options->words);
	screen_options_deinit(&options->screen);
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}
