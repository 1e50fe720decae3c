// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin import`: turns another profiler's recording into a session. */
#include "collector/commands.h"
#include "collector/pipeline/summary.h"
#include "collector/registry/sources.h"
#include "collector/sources/import/binaries.h"
#include "collector/sources/import/input.h"
#include "libbase/command.h"
#include "libsession/directory.h"

struct import_options {
	struct command_line line;
	const char *directory;
	VECTOR(const char *) binaries;
};

static void import_options_deinit(struct import_options *options)
{
	vector_deinit(&options->binaries);
	command_line_deinit(&options->line);
}

/* clang-format off */
static const struct poptOption table[] = {
	{ "binary", 'b', POPT_ARG_STRING, NULL, 'b',
	  "take names from FILE, which you vouch is the recorded one; may be repeated", "FILE" },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where the session goes (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	POPT_TABLEEND,
};
/* clang-format on */

static struct error *take_option(void *settings, int key, const char *argument)
{
	struct import_options *options = settings;

	if (key == 'b')
		return vector_push(&options->binaries, argument);
	options->directory = argument;
	return NULL;
}

static const struct command command = {
	.name = "hotbin import",
	.operands = "[OPTION...] FILE|-",
	.summary = "Turn a perf.data file, or the output of 'perf script', into a session.",
	.examples = "  hotbin import perf.data\n"
		    "  perf record -o - -g ./server | hotbin import -\n"
		    "  hotbin import --binary ./server samples.txt\n",
	.options = table,
	.on_option = take_option,
};

static struct error *read_input(struct file_request file, int session_fd, struct source **source)
{
	TRY(input_peek(file.input, KIB, &file.start));
	if (!file.start.left)
		return error_new("it is empty");
	TRY(source_open(&(struct source_request){ .file = &file, .session_fd = session_fd },
			source));
	TRY((*source)->type->read(*source));
	input_deinit(file.input);
	return (*source)->type->finish(*source);
}

static struct error *import(const struct import_options *options)
{
	if (!options->line.operand_count)
		return error_usage("name one file to import, or '-' for standard input");
	if (options->line.operand_count > 1)
		return error_hint(error_usage("name only one file to import"),
				  "import each into its own --session-dir, and add those up with "
				  "'hotbin merge'");

	CLEANUP(session_output_close) struct session_output output = SESSION_OUTPUT_CLOSED;
	CLEANUP(binaries_deinit) struct binaries binaries = { 0 };
	CLEANUP(source_destroy) struct source *source = NULL;
	CLEANUP(input_deinit) struct input input = INPUT_CLOSED;

	targets_raise_descriptor_limit();
	FOR_EACH(path, &options->binaries)
		TRY(binaries_add_user_binary(&binaries, *path));
	TRY(input_open(&input, options->line.operands[0]));
	TRY(session_output_open(&output, options->directory, false));

	const struct file_request file = { .input = &input, .binaries = &binaries };
	TRY(error_context(read_input(file, output.fd, &source), "cannot import %s", input.name));
	TRY(session_output_publish(&output));
	summary_print(source->pipeline, options->directory);
	return NULL;
}

int import_main(int argc, const char **argv)
{
	CLEANUP(import_options_deinit)
	struct import_options options = { .directory = SESSION_DEFAULT_DIRECTORY };

	struct error *err = command_parse(&command, argc, argv, &options, &options.line);
	if (!err && !options.line.help_shown)
		err = import(&options);
	return (int)command_finish(err);
}
