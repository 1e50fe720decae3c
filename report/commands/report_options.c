// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_options.h"

#include "libbase/text.h"

enum {
	OPTION_BY = 256,
	OPTION_FORMAT,
	OPTION_TREE,
	OPTION_INCLUSIVE,
};

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, 'l', "list functions", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each function's callers and callees",
	  NULL },
	{ "tree", 0, POPT_ARG_NONE, NULL, OPTION_TREE,
	  "show the calls as a tree, from the top down", NULL },
	{ "inclusive", 0, POPT_ARG_NONE, NULL, OPTION_INCLUSIVE,
	  "list functions with totals that include their callees", NULL },
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY,
	  "one row for each combination of event, pid, tid, comm, cpu, cgroup, application, image, "
	  "symbol, line, address",
	  "KEY,..." },
	{ "merge", 'm', POPT_ARG_STRING, NULL, 'm',
	  "add up what 'record -c' or '-t' split: cpu, tid or all", "WHAT,..." },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't', "leave out rows with a smaller share",
	  "PERCENT" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (the default), xml, json or csv",
	  "FORMAT" },
	{ "xml", 'X', POPT_ARG_NONE, NULL, 'X', "the same as --format=xml", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, 'n', "print only the rows of text and CSV", NULL },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the report to FILE", "FILE" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *parse_threshold(const char *argument, double *percent)
{
	AUTO_FREE char *number =
		strndup(argument, strlen(argument) - text_ends_with(argument, "%"));
	TRY_ALLOC(number);
	if (!text_to_double(number, percent) || *percent > 100)
		return error_usage("--threshold takes a percentage from 0 to 100, not '%s'",
				   argument);
	return NULL;
}

static struct error *parse_format(const char *argument, enum report_format *format)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_XML] = "xml",
		[FORMAT_JSON] = "json",
		[FORMAT_CSV] = "csv",
	};
	size_t index;
	TRY(command_choice("--format", argument, names, ARRAY_COUNT(names), &index));
	*format = (enum report_format)index;
	return NULL;
}

static struct error *parse_merge(const char *text, struct report_options *options)
{
	enum {
		MERGE_CPU,
		MERGE_TID,
		MERGE_ALL
	};
	static const char *const names[] = {
		[MERGE_CPU] = "cpu", [MERGE_TID] = "tid", [MERGE_ALL] = "all"
	};

	do {
		size_t index;
		TRY(command_next_choice("--merge", &text, names, ARRAY_COUNT(names), &index));
		options->merges_cpus |= index != MERGE_TID;
		options->merges_threads |= index != MERGE_CPU;
	} while (*text++);
	return NULL;
}

static const char *const view_options[] = {
	[VIEW_INCLUSIVE] = "--inclusive",
	[VIEW_CALLGRAPH] = "--callgraph",
	[VIEW_TREE] = "--tree",
};

static struct error *choose_kind(struct report_options *options, enum view_kind kind)
{
	if (options->kind != VIEW_FLAT && options->kind != kind)
		return error_usage("%s and %s are different views: choose one",
				   view_options[options->kind], view_options[kind]);
	options->kind = kind;
	return NULL;
}

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct report_options *options = settings;

	switch (key) {
	case 'l':
		options->lists_symbols = true;
		return NULL;
	case 'c':
		return choose_kind(options, VIEW_CALLGRAPH);
	case OPTION_TREE:
		return choose_kind(options, VIEW_TREE);
	case OPTION_INCLUSIVE:
		return choose_kind(options, VIEW_INCLUSIVE);
	case 'm':
		return parse_merge(argument, options);
	case OPTION_BY:
		return key_list_parse(&options->by, argument);
	case 't':
		return parse_threshold(argument, &options->threshold);
	case OPTION_FORMAT:
		return parse_format(argument, &options->format);
	case 'X':
		options->format = FORMAT_XML;
		return NULL;
	case 'n':
		options->omits_header = true;
		return NULL;
	case 'o':
		options->output_path = argument;
		return NULL;
	default:
		return selection_take_option(&options->selection, key, argument);
	}
}

static const struct command command = {
	.name = "hotbin report",
	.operands = "[OPTION...] [SPECIFICATION...]",
	.summary =
		"Show where the samples of a session fell. With no option, list the applications\n"
		"and the images that each used.",
	.examples = "  hotbin report -l -t 1                 functions with at least 1%\n"
		    "  hotbin report -c -i malloc            who calls malloc, after 'record -g'\n"
		    "  hotbin report --tree -t 2             the calls with at least 2%\n"
		    "  hotbin report --by comm,tid           threads\n"
		    "  hotbin report -l session:previous     the recording before the last\n"
		    "  hotbin report --by pid,image,symbol --format json\n",
	.options = option_table,
	.on_option = on_option,
};

/* Checks the options of a view of stacks, and settles what they leave open. */
static struct error *settle_stack_view(struct report_options *options)
{
	const char *view = view_options[options->kind];
	struct key_list *by = &options->by;

	if (options->format == FORMAT_XML && options->kind != VIEW_CALLGRAPH)
		return error_remedy(
			error_usage("the XML schema has no place for what %s shows", view),
			"use --format=json or --format=csv, or XML with --callgraph");
	if (key_list_has(by, KEY_LINE) || key_list_has(by, KEY_ADDRESS))
		return error_remedy(error_usage("%s shows functions, not lines or addresses", view),
				    "leave 'line' and 'address' out of --by, or leave out %s",
				    view);

	bool names_code = key_list_has(by, KEY_IMAGE) || key_list_has(by, KEY_SYMBOL);
	options->lists_symbols |= options->kind != VIEW_INCLUSIVE || !names_code;

	bool has_symbols = options->lists_symbols || key_list_has(by, KEY_SYMBOL);
	options->selection.scope =
		options->kind != VIEW_TREE && has_symbols ? SCOPE_ROWS : SCOPE_STACK;
	return NULL;
}

struct error *report_options_parse(struct report_options *options, int argc, const char **argv)
{
	TRY(command_parse(&command, argc, argv, options, &options->line));
	if (options->line.answered)
		return NULL;

	if (options->format == FORMAT_XML && options->by.count)
		return error_remedy(error_usage("XML has a fixed layout, which --by cannot change"),
				    "use --format=json or --format=csv with --by");
	if (options->kind != VIEW_FLAT)
		TRY(settle_stack_view(options));
	return selection_take_operands(&options->selection, &options->line);
}

void report_options_deinit(struct report_options *options)
{
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}
