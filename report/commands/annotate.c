// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin annotate`: source and assembly with counts. */
#include <unistd.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/annotate/listing.h"
#include "report/annotate/output_tree.h"
#include "report/commands/arguments.h"
#include "report/commands/commands.h"
#include "report/data/advice.h"
#include "report/data/interpreted.h"
#include "report/data/load.h"
#include "report/data/warnings.h"
#include "report/formats/terminal.h"
#include "report/views/unit_masks.h"

struct annotate_options {
	struct command_line line;
	struct selection selection;
	struct listing_request request;
	bool merges[MERGE_KINDS];
	bool has_syntax;
	bool has_charge;
	bool is_for_terminal;
};

static void annotate_options_deinit(struct annotate_options *options)
{
	source_search_deinit(&options->request.search);
	string_pool_deinit(&options->request.included_files);
	string_pool_deinit(&options->request.excluded_files);
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}

enum {
	OPTION_INCLUDE_FILE = 256,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP_PARAMS,
	OPTION_INLINED,
};

static const struct poptOption option_table[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, 's', "show source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, 'a',
	  "show instructions; with --source, between their lines", NULL },
	{ "syntax", 'M', POPT_ARG_STRING, NULL, 'M', "of x86 assembly: att (the default) or intel",
	  "SYNTAX" },
	{ "objdump-params", 0, POPT_ARG_STRING, NULL, OPTION_OBJDUMP_PARAMS,
	  "opannotate's way to choose the syntax, as in '-M intel'", "PARAMS" },
	{ "output-dir", 'o', POPT_ARG_STRING, NULL, 'o', "write each source file below DIR",
	  "DIR" },
	{ "search-dirs", 'd', POPT_ARG_STRING, NULL, 'd', "where else to look for source files",
	  "DIR,..." },
	{ "base-dirs", 'b', POPT_ARG_STRING, NULL, 'b',
	  "prefixes of recorded paths that --search-dirs replace", "DIR,..." },
	{ "include-file", 0, POPT_ARG_STRING, NULL, OPTION_INCLUDE_FILE,
	  "show only these source files", "GLOB,..." },
	{ "exclude-file", 0, POPT_ARG_STRING, NULL, OPTION_EXCLUDE_FILE,
	  "leave out these source files", "GLOB,..." },
	{ "inlined", 0, POPT_ARG_STRING, NULL, OPTION_INLINED,
	  "count code inlined from libraries at the call (the default on a terminal) or in its "
	  "body",
	  "call|body" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't',
	  "leave out functions below this share; files, for source in a pipe", "PERCENT" },
	{ "merge", 'm', POPT_ARG_STRING, NULL, 'm',
	  "unitmask adds up an event's masks; a listing always merges lib, cpu, tid and tgid",
	  "WHAT,..." },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *take_syntax(struct annotate_options *options, const char *argument)
{
	options->has_syntax = true;
	return arguments_syntax(argument, &options->request.is_intel);
}

static struct error *take_charge(struct annotate_options *options, const char *argument)
{
	static const char *const names[] = { [CHARGE_BODY] = "body", [CHARGE_CALL] = "call" };
	size_t index;
	TRY(command_choice("--inlined", argument, names, ARRAY_COUNT(names), &index));
	options->request.charge = (enum inline_charge)index;
	options->has_charge = true;
	return NULL;
}

static void free_popt_context(poptContext *context)
{
	poptFreeContext(*context);
}

/* No objdump is run, so only the options that the listing has an equivalent of are taken. */
static struct error *take_objdump_params(struct annotate_options *options, const char *argument)
{
	static const struct poptOption table[] = {
		{ "disassembler-options", 'M', POPT_ARG_STRING, NULL, 'M', NULL, NULL },
		{ "source", 'S', POPT_ARG_NONE, NULL, 'S', NULL, NULL },
		{ "line-numbers", 'l', POPT_ARG_NONE, NULL, 'S', NULL, NULL },
		/* These three match what a listing does already, so they are ignored. */
		{ "disassemble", 'd', POPT_ARG_NONE, NULL, 0, NULL, NULL },
		{ "demangle", 'C', POPT_ARG_NONE, NULL, 0, NULL, NULL },
		{ "no-show-raw-insn", 0, POPT_ARG_NONE, NULL, 0, NULL, NULL },
		POPT_TABLEEND,
	};
	AUTO_FREE char *text = strdup(argument);
	TRY_ALLOC(text);
	for (char *comma = text; (comma = strchr(comma, ','));)
		*comma = ' '; /* opannotate takes a list in either form */

	int count;
	AUTO_FREE const char **words = NULL;
	if (poptParseArgvString(text, &count, &words) < 0)
		return error_usage("--objdump-params is empty, or has an unmatched quote");
	CLEANUP(free_popt_context)
	poptContext context = poptGetContext(NULL, count, words, table, POPT_CONTEXT_KEEP_FIRST);
	TRY_ALLOC(context);

	int key;
	while ((key = poptGetNextOpt(context)) > 0) {
		AUTO_FREE char *syntax = poptGetOptArg(context);
		if (key == 'S')
			options->request.shows_source = options->request.shows_assembly = true;
		else if (syntax && (strcmp(syntax, "intel") == 0 || strcmp(syntax, "att") == 0))
			TRY(take_syntax(options, syntax));
		else
			return error_usage("--objdump-params takes only intel or att after -M");
	}
	const char *other = key < -1 ? poptBadOption(context, 0) : poptPeekArg(context);
	if (!other)
		return NULL;
	return error_hint(error_usage("no objdump is run, so '%s' cannot be passed to it", other),
			  "--objdump-params takes '-M intel', '-M att', -l and -S");
}

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct annotate_options *options = settings;
	struct listing_request *request = &options->request;

	switch (key) {
	case 's':
		request->shows_source = true;
		return NULL;
	case 'a':
		request->shows_assembly = true;
		return NULL;
	case 'M':
		return take_syntax(options, argument);
	case OPTION_OBJDUMP_PARAMS:
		return take_objdump_params(options, argument);
	case OPTION_INLINED:
		return take_charge(options, argument);
	case 'o':
		request->output_directory = argument;
		return *argument ? NULL : error_usage("--output-dir needs a directory");
	case 'd':
		return comma_list_parse(&request->search.directories, "--search-dirs", argument);
	case 'b':
		return comma_list_parse(&request->search.bases, "--base-dirs", argument);
	case OPTION_INCLUDE_FILE:
		return comma_list_parse(&request->included_files, "--include-file", argument);
	case OPTION_EXCLUDE_FILE:
		return comma_list_parse(&request->excluded_files, "--exclude-file", argument);
	case 't':
		return arguments_threshold(argument, &request->threshold);
	case 'm':
		return arguments_merge(argument, options->merges);
	default:
		return selection_take_option(&options->selection, key, argument);
	}
}

static const struct command command = {
	.name = "hotbin annotate",
	.operands = "[OPTION...] [SPECIFICATION...]",
	.summary = "Show source or assembly, with the samples of each line or instruction. With\n"
		   "neither option, show both.",
	.examples = "  hotbin annotate -i parse\n"
		    "  hotbin annotate --source -t 5\n"
		    "  hotbin annotate --assembly --syntax=intel -i parse\n"
		    "  hotbin annotate --source -o annotated -b /build -d ~/project\n",
	.options = option_table,
	.on_option = on_option,
};

/*
 * Defaults to source and assembly together, which works with or without debug data. opannotate has
 * no default.
 */
static struct error *resolve_listing(struct annotate_options *options)
{
	struct listing_request *request = &options->request;

	if (request->shows_source || request->shows_assembly)
		return NULL;
	if (options->selection.acts_as_oprofile)
		return error_usage("opannotate needs --source, --assembly or both");
	request->shows_source = true;
	request->shows_assembly = !request->output_directory;
	return NULL;
}

static struct error *check_combination(const struct annotate_options *options)
{
	const struct listing_request *request = &options->request;

	if (request->shows_assembly && request->output_directory)
		return error_hint(
			error_usage("--output-dir holds source files, not assembly"),
			"leave out --assembly, or redirect the output in place of --output-dir");
	if (!request->shows_assembly && options->has_syntax)
		return error_usage("a syntax applies only with --assembly");
	if (options->has_charge && !request->shows_source)
		return error_usage("--inlined applies only with --source");
	if (options->has_charge && options->selection.style.omits_inlines)
		return error_usage(
			"--inlined and --no-inline both say where inlined code counts: choose one");
	if (!request->shows_source &&
	    (request->included_files.strings.count || request->excluded_files.strings.count))
		return error_usage("--include-file and --exclude-file apply only with --source");
	TRY(source_search_check(&request->search));
	arguments_warn_no_effect(request->search.directories.strings.count &&
					 !request->shows_source,
				 "--search-dirs", "source files are read only with --source");
	return NULL;
}

static void choose_layout(struct annotate_options *options)
{
	options->is_for_terminal = terminal_detect(STDOUT_FILENO).is_present &&
				   !options->request.output_directory &&
				   !options->selection.acts_as_oprofile;
	if (!options->has_charge)
		options->request.charge = options->is_for_terminal ? CHARGE_CALL : CHARGE_BODY;
}

/* Whether most of the samples are listed in an interpreter, for no function that the user named. */
static bool shows_interpreter(const struct dataset *data)
{
	uint64_t samples = 0;

	if (word_list_count(&data->selection->included_symbols))
		return false;
	FOR_EACH(count, &data->counts) {
		node_id leaf = (*count)->site.node;
		struct interpreter_context context = interpreted_context(data, leaf);
		if (context.owner &&
		    context.interpreter == profile_leaf(&data->profile, leaf)->image)
			samples += (*count)->weight.samples;
	}
	return samples > data->selected_samples / 2;
}

static struct error *write_listing(const struct annotate_options *options, struct listing *listing,
				   struct output *output)
{
	if (options->is_for_terminal)
		return list_on_terminal(listing, output);
	if (options->request.shows_source)
		TRY(list_source(listing, output));
	return options->request.shows_assembly ? list_assembly(listing, output) : NULL;
}

static struct error *run(struct annotate_options *options)
{
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, &options->selection));
	if (options->merges[MERGE_UNIT_MASK])
		TRY(unit_masks_merge(&data));

	/* Interpreted functions are listed as source, even where assembly is asked for too. */
	options->selection.leaf_keys.has_only_line =
		!options->request.shows_assembly || data.selects_interpreted;
	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(warnings_gather(&warnings, &data));
	warnings_print(&warnings);
	if (!data.totals.samples)
		return advice_explain_no_samples(&data);

	const struct listing_request *request = &options->request;
	CLEANUP(listing_deinit)
	struct listing listing = { .request = request,
				   .data = &data,
				   .sources = { .search = &request->search,
						.places = &data.search } };
	TRY(hotspots_gather(&listing.hotspots, &data,
			    request->shows_assembly ? HITS_FOR_ASSEMBLY : HITS_FOR_SOURCE));

	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(output_open(&output, NULL));
	TRY(write_listing(options, &listing, &output));
	TRY(output_finish(&output));
	if (request->shows_source && request->shows_assembly && listing.has_header &&
	    shows_interpreter(&data))
		message("this is the interpreter's own code; --source alone shows the lines of the "
			"program that it ran");
	return listing_report_omissions(&listing);
}

struct error *annotate_command(int argc, const char **argv)
{
	CLEANUP(annotate_options_deinit) struct annotate_options options = { 0 };
	TRY(command_parse(&command, argc, argv, &options, &options.line));
	if (options.line.help_shown)
		return NULL;
	TRY(resolve_listing(&options));
	TRY(check_combination(&options));
	choose_layout(&options);
	FOR_EACH(directory, &options.request.search.directories.strings)
		TRY(selection_check_misplaced(&options.selection, directory->text));
	TRY(selection_take_operands(&options.selection, &options.line));

	AUTO_FREE char *title = arguments_title(argc, argv);
	TRY_ALLOC(title);
	options.request.title = title;

	AUTO_SANDBOX struct sandbox sandbox =
		sandbox_of(output_tree_sandbox_policy(options.request.output_directory));
	options.selection.sandbox = &sandbox;
	options.selection.charges_call_sites = true;
	options.selection.style.joins_loads = !options.request.shows_assembly;
	return run(&options);
}
