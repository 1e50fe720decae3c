// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin archive`: packs sessions with the files that they need. */
#include <inttypes.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/archive/contents.h"
#include "report/commands/arguments.h"
#include "report/commands/commands.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/debug/archive_layout.h"

struct archive_options {
	struct command_line line;
	struct selection selection;
	const char *output_path;
	bool only_lists;
	bool with_sources;
};

static void archive_options_deinit(struct archive_options *options)
{
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}

enum {
	OPTION_WITH_SOURCES = 256
};

static const struct poptOption option_table[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, NULL, 'o',
	  "make the archive in DIR, which must be new or empty", "DIR" },
	{ "list-files", 'l', POPT_ARG_NONE, NULL, 'l', "only list the files that would be packed",
	  NULL },
	{ "with-sources", 0, POPT_ARG_NONE, NULL, OPTION_WITH_SOURCES,
	  "also pack the source files of sampled code", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct archive_options *options = settings;

	switch (key) {
	case 'o':
		options->output_path = argument;
		return NULL;
	case 'l':
		options->only_lists = true;
		return NULL;
	case OPTION_WITH_SOURCES:
		options->with_sources = true;
		return NULL;
	default:
		return selection_take_option(&options->selection, key, argument);
	}
}

static const struct command command = {
	.name = "hotbin archive",
	.operands = "-o DIR [OPTION...] [SPECIFICATION...]",
	.summary = "Pack sessions with their binaries and debug files, to be read anywhere.",
	.examples = "  hotbin archive -o before\n"
		    "  hotbin report -l archive:before\n"
		    "  hotbin archive --list-files session:previous image:sort\n",
	.options = option_table,
	.on_option = on_option,
};

/* Replacing an archive would remove what is about to be copied from it. */
static struct error *check_input_is_elsewhere(const struct dataset *data, const char *output_path)
{
	AUTO_FREE char *output = realpath(output_path, NULL);

	FOR_EACH(name, &data->sessions) {
		AUTO_FREE char *input = realpath(
			strchr(*name, '/') ? *name : selection_directory(data->selection), NULL);
		if (output && input && text_starts_with(input, output) &&
		    text_starts_with(input + strlen(output), "/" ARCHIVE_SESSIONS))
			return error_hint(
				error_new("%s holds the session to be packed", output_path),
				"name another directory");
	}
	return NULL;
}

static struct error *run(const struct archive_options *options)
{
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));
	if (!data.totals.samples)
		message_error(advice_explain_no_samples(&data));

	if (options->selection.acts_as_oprofile && !options->only_lists)
		TRY(check_input_is_elsewhere(&data, options->output_path));
	TRY(sandbox_enter(options->selection.sandbox));
	CLEANUP(store_deinit) struct store store = STORE_LISTING;
	if (options->only_lists)
		return contents_store(&data, options->with_sources, &store);
	TRY(store_open(&store, options->output_path, options->selection.acts_as_oprofile));
	TRY(contents_store(&data, options->with_sources, &store));
	TRY(store_finish(&store));

	AUTO_BUFFER struct buffer word = { 0 };
	text_shell_quote(&word, options->output_path);
	uint32_t files = store.names.strings.count;
	message("packed %" PRIu32 " file%s, %.1f MiB; see them with: hotbin report archive:%s",
		files, files == 1 ? "" : "s", (double)store.bytes / MIB, buffer_text(&word));
	return buffer_check(&word);
}

struct error *archive_command(int argc, const char **argv)
{
	CLEANUP(archive_options_deinit) struct archive_options options = { 0 };
	TRY(command_parse(&command, argc, argv, &options, &options.line));
	if (options.line.help_shown)
		return NULL;
	if (!options.output_path && !options.only_lists)
		return error_hint(error_usage("archive needs a directory to write"),
				  "name one with -o, or only look with --list-files");
	if (selection_filters_frames(&options.selection))
		return error_hint(
			error_usage("an archive holds whole sessions, with all their frames"),
			"give --show-frames and --hide-frames to the command that reads it");
	TRY(selection_take_operands(&options.selection, &options.line));

	const struct name_style *style = &options.selection.style;
	bool selects_functions = selection_filters_symbols(&options.selection) ||
				 word_list_count(&options.selection.focus);
	arguments_warn_no_effect(style->long_paths, "--long-filenames",
				 "an archive's paths are always whole");
	arguments_warn_no_effect(style->omits_inlines && !selects_functions, "--no-inline",
				 "debug files are packed whole");
	arguments_warn_no_effect(style->demangling != DEMANGLE_NORMAL && !selects_functions,
				 "--demangle", "no function is named or selected");
	arguments_warn_no_effect(options.output_path && options.only_lists, "--output-directory",
				 "--list-files writes nothing");

	AUTO_SANDBOX struct sandbox sandbox = sandbox_of(
		store_sandbox_policy(options.only_lists ? NULL : options.output_path,
				     options.with_sources, options.selection.acts_as_oprofile));
	options.selection.sandbox = &sandbox;
	return run(&options);
}
