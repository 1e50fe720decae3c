// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin export`: runs a dataset through the writer of another tool's format. */
#include <unistd.h>

#include "libbase/message.h"
#include "report/commands/arguments.h"
#include "report/commands/commands.h"
#include "report/compare/diff_command.h"
#include "report/compare/load.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/export/exporter.h"

#define NAME_OF(name) #name
#define NEXT_NAME(name) , #name
#define ADDRESS_OF(name) &name##_exporter,
#define NEXT_IN_HELP(name) ", " #name

static const char *const format_names[] = { EXPORTERS(NAME_OF, NEXT_NAME) };
static const struct exporter *const exporters[] = { EXPORTERS(ADDRESS_OF, ADDRESS_OF) };

struct export_options {
	struct command_line line;
	struct selection selection;
	struct diff_command diff_command;
	const struct exporter *exporter;
	const char *format;
	const char *output_path;
	struct drift_option drift;
	uint64_t max_stacks;
	bool omits_source;
	bool is_inverted;
};

static void export_options_deinit(struct export_options *options)
{
	selection_deinit(&options->selection);
	diff_command_deinit(&options->diff_command);
	command_line_deinit(&options->line);
}

enum {
	OPTION_FORMAT = 256,
	OPTION_DRIFT,
	OPTION_INVERT,
	OPTION_MAX_STACKS,
	OPTION_NO_SOURCE,
};

static const struct poptOption option_table[] = {
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT,
	  "what to write: " EXPORTERS(NAME_OF, NEXT_IN_HELP), "FORMAT" },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write to FILE", "FILE" },
	{ "invert", 0, POPT_ARG_NONE, NULL, OPTION_INVERT,
	  "in folded and html, go from the leaves up to their callers", NULL },
	{ "drift", 0, POPT_ARG_STRING, NULL, OPTION_DRIFT, DRIFT_HELP, "PERCENT" },
	{ "max-stacks", 0, POPT_ARG_STRING, NULL, OPTION_MAX_STACKS,
	  "in pprof, merge the lightest stacks into their callers until N are left", "N" },
	{ "no-source", 0, POPT_ARG_NONE, NULL, OPTION_NO_SOURCE,
	  "keep the text of source files out of the HTML page", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *choose_exporter(struct export_options *options, const char *name)
{
	size_t index;
	TRY(command_choice("--format", name, format_names, ARRAY_COUNT(format_names), &index));
	options->exporter = exporters[index];
	options->format = format_names[index];
	return NULL;
}

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct export_options *options = settings;

	switch (key) {
	case OPTION_FORMAT:
		return choose_exporter(options, argument);
	case OPTION_DRIFT:
		return arguments_drift(argument, &options->drift);
	case OPTION_INVERT:
		options->is_inverted = true;
		return NULL;
	case OPTION_MAX_STACKS:
		return command_number("--max-stacks", argument, 1, UINT32_MAX,
				      &options->max_stacks);
	case OPTION_NO_SOURCE:
		options->omits_source = true;
		return NULL;
	case 'o':
		options->output_path = argument;
		return NULL;
	default:
		return selection_take_option(&options->selection, key, argument);
	}
}

static const struct command command = {
	.name = "hotbin export",
	.operands = "--format=FORMAT [OPTION...] [SPECIFICATION...]",
	.summary = "Write a session in another tool's format.",
	.examples = "  hotbin export --format=html -o profile.html\n"
		    "  hotbin export --format=folded | flamegraph.pl > flame.svg\n"
		    "  hotbin export --format=folded -i parse -o parse.folded session:previous\n",
	.options = option_table,
	.on_option = on_option,
};

static void warn_of_ignored_options(const struct export_options *options)
{
	const struct selection *selection = &options->selection;

	if (!options->exporter->is_for_one_binary)
		return;
	arguments_warn_no_effect(selection->style.long_paths, "--long-filenames",
				 "this format holds no paths");
	arguments_warn_no_effect(selection->style.demangling == DEMANGLE_SMART &&
					 !selection_filters_symbols(selection) &&
					 !word_list_count(&selection->focus) &&
					 !selection_filters_frames(selection),
				 "--demangle", "this format holds no demangled names");
}

static struct error *run(const struct export_options *options)
{
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));

	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(warnings_gather(&warnings, &data));
	warnings_print(&warnings);
	if (!data.totals.samples)
		message_error(advice_explain_no_samples(&data));

	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, options->output_path));
	if (options->exporter->is_binary && isatty(output.fd))
		return error_hint(error_usage("the %s format is binary, and not for a terminal",
					      options->format),
				  "name a file with -o");
	struct export_job job = { &data, &warnings, options->omits_source, options->is_inverted,
				  options->max_stacks };
	TRY(options->exporter->write(&job, &output));
	return output_finish(&output);
}

static struct sandbox_policy choose_sandbox_policy(const struct export_options *options)
{
	struct sandbox_policy policy = output_sandbox_policy(options->output_path);

	policy.reads_sources = options->exporter->shows_source && !options->omits_source;
	return policy;
}

static struct error *adapt_selection(struct export_options *options)
{
	options->selection.scope = options->exporter->scope;
	options->selection.keeps_times = options->exporter->shows_times;
	options->selection.style.joins_loads = true;
	if (!options->exporter->counts_instructions ||
	    !selection_filters_frames(&options->selection))
		return NULL;
	return error_hint(error_usage("the %s format says how often code ran, so samples cannot "
				      "move to their callers",
				      options->format),
			  "leave out --show-frames and --hide-frames; --focus and "
			  "--exclude-symbols leave samples out");
}

static struct error *compare(const struct export_options *before, struct sandbox *sandbox, int argc,
			     const char **argv)
{
	if (!before->exporter->write_diff)
		return error_hint(
			error_usage("the %s format has no place for a comparison", before->format),
			"use --format=html or --format=folded");

	CLEANUP(export_options_deinit)
	struct export_options after = { .diff_command.side = SIDE_AFTER };
	TRY(diff_command_parse(&after.diff_command, &command, argc, argv, &after, &after.line));
	TRY(adapt_selection(&after));
	TRY(diff_command_take_operands(&after.diff_command, &after.selection, &after.line));
	sandbox->policy = choose_sandbox_policy(&after);
	after.selection.sandbox = sandbox;

	arguments_warn_no_effect(after.drift.is_given && !after.exporter->marks_changes, "--drift",
				 "this format holds counts, and marks no changes");

	CLEANUP(profile_diff_deinit)
	struct profile_diff diff = { .drift_percent = drift_option_percent(after.drift) };
	TRY(profile_diff_load(&diff, &before->selection, &after.selection));
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, after.output_path));
	struct export_diff_job job = { &diff, after.omits_source, after.is_inverted };
	TRY(before->exporter->write_diff(&job, &output));
	return output_finish(&output);
}

struct error *export_command(int argc, const char **argv)
{
	CLEANUP(export_options_deinit) struct export_options options = { 0 };
	TRY(diff_command_parse(&options.diff_command, &command, argc, argv, &options,
			       &options.line));
	if (options.line.help_shown)
		return NULL;
	if (!options.exporter)
		return error_hint(error_usage("export needs a --format"),
				  "'hotbin export --help' lists the formats");
	if (options.is_inverted && !options.exporter->can_invert)
		return error_hint(error_usage("the %s format cannot be inverted, since its readers "
					      "would charge samples to the wrong functions",
					      options.format),
				  "leave out --invert, or use --format=html or --format=folded");
	if (options.max_stacks && !options.exporter->limits_stacks)
		return error_usage("--max-stacks is only for --format=pprof");
	TRY(adapt_selection(&options));
	TRY(diff_command_take_operands(&options.diff_command, &options.selection, &options.line));

	AUTO_SANDBOX struct sandbox sandbox = sandbox_of(choose_sandbox_policy(&options));
	options.selection.sandbox = &sandbox;
	if (diff_command_has_braces(&options.diff_command))
		return compare(&options, &sandbox, argc, argv);
	if (options.drift.is_given)
		return arguments_need_comparison("--drift");

	options.selection.wants_timeline = options.exporter->has_timeline;
	warn_of_ignored_options(&options);
	return run(&options);
}
