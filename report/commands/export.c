// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin export`: runs a dataset through the writer of another tool's format. */
#include <unistd.h>

#include "libbase/message.h"
#include "report/commands/arguments.h"
#include "report/commands/commands.h"
#include "report/compare/braces.h"
#include "report/compare/export.h"
#include "report/export/exporters.h"

static const struct exporter {
	const char *name;
	struct error *(*write)(const struct export_job *job, struct output *output);
	enum symbol_scope scope;
	bool is_binary;
	bool is_for_one_binary; /* its reader finds functions by their symbols or addresses */
} exporters[] = {
	{ "folded", export_folded, .scope = SCOPE_STACK },
	{ "html", export_html, .scope = SCOPE_STACK },
	{ "pprof", export_pprof, .scope = SCOPE_STACK, .is_binary = true },
	{ "llvm", export_llvm, .scope = SCOPE_LEAF, .is_for_one_binary = true },
	{ "gprof", export_gprof, .scope = SCOPE_STACK, .is_binary = true,
	  .is_for_one_binary = true },
	{ "callgrind", export_callgrind, .scope = SCOPE_STACK },
};

struct export_options {
	struct command_line line;
	struct selection selection;
	struct braces braces;
	const struct exporter *exporter;
	const char *output_path;
	bool omits_source;
};

static void export_options_deinit(struct export_options *options)
{
	selection_deinit(&options->selection);
	braces_deinit(&options->braces);
	command_line_deinit(&options->line);
}

enum {
	OPTION_FORMAT = 256,
	OPTION_NO_SOURCE,
};

static const struct poptOption option_table[] = {
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT,
	  "what to write: folded, html, pprof, llvm, gprof, callgrind", "FORMAT" },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write to FILE", "FILE" },
	{ "no-source", 0, POPT_ARG_NONE, NULL, OPTION_NO_SOURCE,
	  "keep the text of source files out of the HTML page", NULL },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *find_exporter(const char *name, const struct exporter **exporter)
{
	const char *names[ARRAY_COUNT(exporters)];
	for (size_t i = 0; i < ARRAY_COUNT(exporters); i++)
		names[i] = exporters[i].name;

	size_t index;
	TRY(command_choice("--format", name, names, ARRAY_COUNT(names), &index));
	*exporter = &exporters[index];
	return NULL;
}

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct export_options *options = settings;

	switch (key) {
	case OPTION_FORMAT:
		return find_exporter(argument, &options->exporter);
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

static void warn_of_idle_options(const struct export_options *options)
{
	const struct selection *selection = &options->selection;

	if (!options->exporter->is_for_one_binary)
		return;
	arguments_warn_no_effect(selection->style.long_paths, "--long-filenames",
				 "this format holds no paths");
	arguments_warn_no_effect(selection->style.demangling == DEMANGLE_SMART &&
					 !selection_filters_symbols(selection),
				 "--demangle", "this format holds no demangled names");
}

static struct error *run(const struct export_options *options)
{
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));

	CLEANUP(caveats_deinit) struct caveats caveats = { 0 };
	TRY(caveats_gather(&caveats, &data));
	caveats_print(&caveats);
	if (!data.totals.samples)
		message_error(dataset_explain_emptiness(&data));

	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, options->output_path));
	if (options->exporter->is_binary && isatty(output.fd))
		return error_hint(error_usage("the %s format is binary, and not for a terminal",
					      options->exporter->name),
				  "name a file with -o");
	struct export_job job = { &data, &caveats, options->omits_source };
	TRY(options->exporter->write(&job, &output));
	return output_finish(&output);
}

static struct error *compare(const struct export_options *before, int argc, const char **argv)
{
	bool is_html = before->exporter->write == export_html;
	if (!is_html && before->exporter->write != export_folded)
		return error_hint(error_usage("the %s format has no place for a comparison",
					      before->exporter->name),
				  "use --format=html or --format=folded");

	CLEANUP(export_options_deinit) struct export_options after = { .braces.side = SIDE_AFTER };
	TRY(braces_parse(&after.braces, &command, argc, argv, &after, &after.line));
	after.selection.scope = before->selection.scope;
	TRY(braces_take_operands(&after.braces, &after.selection, &after.line));

	CLEANUP(pair_deinit) struct pair pair = { 0 };
	TRY(pair_load(&pair, &before->selection, &after.selection));
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, after.output_path));
	TRY(is_html ? compare_export_html(&pair, after.omits_source, &output)
		    : compare_export_folded(&pair, &output));
	return output_finish(&output);
}

struct error *export_command(int argc, const char **argv)
{
	CLEANUP(export_options_deinit) struct export_options options = { 0 };
	TRY(braces_parse(&options.braces, &command, argc, argv, &options, &options.line));
	if (options.line.help_shown)
		return NULL;
	if (!options.exporter)
		return error_hint(error_usage("export needs a --format"),
				  "'hotbin export --help' lists the formats");
	options.selection.scope = options.exporter->scope;
	TRY(braces_take_operands(&options.braces, &options.selection, &options.line));
	if (braces_are_present(&options.braces))
		return compare(&options, argc, argv);

	warn_of_idle_options(&options);
	return run(&options);
}
