// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_options.h"

#include <unistd.h>

#include "report/formats/output.h"
#include "report/formats/terminal.h"

enum {
	OPTION_BY = 256,
	OPTION_DRIFT,
	OPTION_FAIL_ABOVE,
	OPTION_FORMAT,
	OPTION_TREE,
	OPTION_INVERT,
	OPTION_INCLUSIVE,
};

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, 'l', "list functions", NULL },
	{ "details", 'd', POPT_ARG_NONE, NULL, 'd', "list each function's instructions", NULL },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, 'g', "show source files and lines", NULL },
	{ "show-address", 'w', POPT_ARG_NONE, NULL, 'w', "show each function's address", NULL },
	{ "accumulated", 'a', POPT_ARG_NONE, NULL, 'a', "show running totals", NULL },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, 'c', "list each function's callers and callees",
	  NULL },
	{ "tree", 0, POPT_ARG_NONE, NULL, OPTION_TREE,
	  "show the calls as a tree, from the top down", NULL },
	{ "invert", 0, POPT_ARG_NONE, NULL, OPTION_INVERT,
	  "with --tree, go from the leaves up to their callers", NULL },
	{ "inclusive", 0, POPT_ARG_NONE, NULL, OPTION_INCLUSIVE,
	  "list functions with totals that include their callees", NULL },
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY,
	  "one row for each combination of event, time[:SECONDS], clock[:SECONDS], session, user, "
	  "parent, pid, tid, comm, cpu, cgroup, state, application, image, symbol, function, line, "
	  "address",
	  "KEY,..." },
	{ "merge", 'm', POPT_ARG_STRING, NULL, 'm',
	  "add up what is shown apart: lib, cpu, tid, tgid, unitmask or all", "WHAT,..." },
	{ "sort", 's', POPT_ARG_STRING, NULL, 's',
	  "order the rows by sample (the default), vma, symbol, debug, image or app-name",
	  "KEY,..." },
	{ "reverse-sort", 'r', POPT_ARG_NONE, NULL, 'r', "reverse the order of the rows", NULL },
	{ "global-percent", '%', POPT_ARG_NONE, NULL, '%',
	  "give indented rows as shares of all samples too", NULL },
	{ "threshold", 't', POPT_ARG_STRING, NULL, 't', "leave out rows with a smaller share",
	  "PERCENT" },
	{ "fail-above", 0, POPT_ARG_STRING, NULL, OPTION_FAIL_ABOVE,
	  "with { A } { B }, fail if a significant regression adds more to the total cost",
	  "PERCENT" },
	{ "drift", 0, POPT_ARG_STRING, NULL, OPTION_DRIFT, DRIFT_HELP, "PERCENT" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (the default), xml, json or csv",
	  "FORMAT" },
	{ "xml", 'X', POPT_ARG_NONE, NULL, 'X', "the same as --format=xml", NULL },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, 'n', "print only the rows of text and CSV", NULL },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the report to FILE", "FILE" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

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

static const char *const sort_names[SORT_KINDS] = {
	[SORT_SAMPLE] = "sample", [SORT_VMA] = "vma",	  [SORT_SYMBOL] = "symbol",
	[SORT_DEBUG] = "debug",	  [SORT_IMAGE] = "image", [SORT_APPLICATION] = "app-name",
};

static struct error *parse_sort(const char *text, struct sort_order *order)
{
	do {
		size_t index;
		TRY(command_next_choice("--sort", &text, sort_names, SORT_KINDS, &index));
		if (!sort_order_has(order, (enum sort_key)index))
			order->items[order->count++] = (enum sort_key)index;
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
	case 'd':
		options->extras.details = true;
		return NULL;
	case 'g':
		options->extras.sources = true;
		return NULL;
	case 'w':
		options->extras.starts = true;
		return NULL;
	case 'a':
		options->extras.running_totals = true;
		return NULL;
	case '%':
		options->extras.global_shares = true;
		return NULL;
	case 's':
		return parse_sort(argument, &options->order);
	case 'r':
		options->order.is_reversed = true;
		return NULL;
	case 'c':
		return choose_kind(options, VIEW_CALLGRAPH);
	case OPTION_TREE:
		return choose_kind(options, VIEW_TREE);
	case OPTION_INVERT:
		options->is_inverted = true;
		return NULL;
	case OPTION_INCLUSIVE:
		return choose_kind(options, VIEW_INCLUSIVE);
	case 'm':
		options->merge_list = argument;
		return arguments_merge(argument, options->merges);
	case OPTION_BY:
		return key_list_parse(&options->by, argument, &options->selection);
	case 't':
		options->has_threshold = true;
		return arguments_threshold(argument, &options->threshold);
	case OPTION_DRIFT:
		return arguments_drift(argument, &options->drift);
	case OPTION_FAIL_ABOVE:
		options->has_limit = true;
		return arguments_percentage("--fail-above", argument, &options->fail_above);
	case OPTION_FORMAT:
		return parse_format(argument, &options->format);
	case 'X':
		options->has_xml_flag = true;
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
		"and the images that each used, or after 'record --wall' the time of each thread.",
	.examples =
		"  hotbin report -l -t 1                 functions with at least 1%\n"
		"  hotbin report -d -g -i parse          one function's instructions and lines\n"
		"  hotbin report -c -i malloc            who calls malloc, after 'record -g'\n"
		"  hotbin report --tree -t 2             the calls with at least 2%\n"
		"  hotbin report --tree --invert -t 2    the hottest functions and their callers\n"
		"  hotbin report --by comm,tid           threads\n"
		"  hotbin report --by time,comm -t 1     what ran in each second\n"
		"  hotbin report -l --since 40s --until 20s    over all rotated sessions\n"
		"  hotbin report --by function --show-frames 'py::*'    Python's functions\n"
		"  hotbin report --tree state:blocked    where threads waited, after 'record "
		"--wall'\n"
		"  hotbin report -l session:previous     the recording before the last\n"
		"  hotbin report -l { session:previous } { }    what has changed since\n"
		"  hotbin report --by pid,image,symbol --format json\n",
	.options = option_table,
	.on_option = on_option,
};

/* Checks the options of a view of stacks, and fills in its defaults. */
static struct error *resolve_stack_view(struct report_options *options)
{
	const char *view = view_options[options->kind];
	struct key_list *by = &options->by;

	if (options->format == FORMAT_XML && options->kind != VIEW_CALLGRAPH)
		return error_hint(
			error_usage("the XML schema has no place for what %s shows", view),
			"use --format=json or --format=csv, or XML with --callgraph");
	if (options->extras.details)
		return error_hint(error_usage("%s shows functions, not instructions", view),
				  "leave out --details, or leave out %s", view);
	if (options->extras.running_totals)
		return error_hint(
			error_usage("the rows of %s overlap, so they have no running total", view),
			"leave out --accumulated, or leave out %s", view);
	if (options->kind == VIEW_TREE && (options->order.count || options->order.is_reversed))
		return error_hint(
			error_usage("--sort and --reverse-sort cannot be used with --tree"),
			"use --inclusive in place of --tree");
	if (key_list_has(by, KEY_LINE) || key_list_has(by, KEY_ADDRESS))
		return error_hint(error_usage("%s shows functions, not lines or addresses", view),
				  "leave 'line' and 'address' out of --by, or leave out %s", view);

	bool names_code = key_list_has(by, KEY_IMAGE) || key_list_has_function(by);
	options->lists_symbols |= options->kind != VIEW_INCLUSIVE || !names_code;

	bool has_symbols = options->lists_symbols || key_list_has_function(by);
	options->selection.scope =
		options->kind != VIEW_TREE && has_symbols ? SCOPE_ROWS : SCOPE_STACK;
	return NULL;
}

/* Options about functions imply --symbols, unless --by has another key that they apply to. */
static void resolve_keys(struct report_options *options)
{
	const struct sort_order *order = &options->order;
	struct view_extras *extras = &options->extras;
	struct key_list *by = &options->by;

	extras->starts |= extras->details;
	options->lists_symbols |= extras->starts || extras->sources;
	options->lists_symbols |= extras->running_totals && !by->count;
	options->lists_symbols |= !by->count && (sort_order_has(order, SORT_VMA) ||
						 sort_order_has(order, SORT_SYMBOL) ||
						 sort_order_has(order, SORT_DEBUG));

	/* An address belongs to one load of JIT code, so --details keeps loads apart. */
	options->selection.style.joins_loads = !extras->details;

	bool has_line = key_list_has(by, KEY_LINE);
	options->selection.leaf_keys = (struct leaf_keys){
		.has_function = key_list_has(by, KEY_FUNCTION),
		.has_line = has_line,
		.has_only_line = has_line && !options->lists_symbols && !key_list_has_function(by),
	};
}

static struct error *check_sort(const struct report_options *options)
{
	/* Each sort key needs one of two row keys. Stack views can have only the second. */
	static const enum key needs[SORT_KINDS][2] = {
		[SORT_VMA] = { KEY_ADDRESS, KEY_SYMBOL },
		[SORT_SYMBOL] = { KEY_SYMBOL, KEY_SYMBOL },
		[SORT_DEBUG] = { KEY_LINE, KEY_SYMBOL },
		[SORT_IMAGE] = { KEY_IMAGE, KEY_SYMBOL },
		[SORT_APPLICATION] = { KEY_APPLICATION, KEY_APPLICATION },
	};
	if (!options->by.count || options->lists_symbols)
		return NULL;
	FOR_EACH(key, &options->order) {
		bool has_function =
			needs[*key][1] == KEY_SYMBOL && key_list_has_function(&options->by);
		if (*key != SORT_SAMPLE && !key_list_has(&options->by, needs[*key][0]) &&
		    !has_function)
			return error_hint(
				error_usage("these rows have no %s to sort by", sort_names[*key]),
				"add '%s' to --by",
				key_word(needs[*key][options->kind != VIEW_FLAT]));
	}
	return NULL;
}

static struct error *check_extras(const struct report_options *options)
{
	const struct view_extras *extras = &options->extras;

	if (extras->details &&
	    (key_list_has(&options->by, KEY_LINE) || key_list_has(&options->by, KEY_ADDRESS)))
		return error_hint(
			error_usage("--details splits functions, and --by has split them already"),
			"leave 'line' and 'address' out of --by; --debug-info adds the lines");
	if (extras->running_totals && options->format == FORMAT_XML)
		return error_hint(error_usage("the XML schema has no place for running totals"),
				  "use --format=json or --format=csv with --accumulated");
	if (extras->global_shares &&
	    (options->format == FORMAT_XML || options->format == FORMAT_JSON))
		return error_hint(error_usage("XML and JSON hold counts, and no percentages"),
				  "leave out --global-percent");
	return NULL;
}

static struct error *check_inversion(const struct report_options *options)
{
	if (!options->is_inverted || options->kind == VIEW_TREE)
		return NULL;
	if (options->kind == VIEW_FLAT)
		return error_hint(error_usage("only a tree can be inverted"),
				  "add --tree, or leave out --invert");
	return error_hint(error_usage("only a tree can be inverted"),
			  "use --tree in place of %s, or leave out --invert",
			  view_options[options->kind]);
}

static void warn_of_ignored_options(const struct report_options *options)
{
	static const enum key merged_keys[MERGE_UNIT_MASK] = {
		[MERGE_LIB] = KEY_APPLICATION,
		[MERGE_CPU] = KEY_CPU,
		[MERGE_TID] = KEY_TID,
		[MERGE_TGID] = KEY_PID,
	};
	bool splits_merged_key = options->merges[MERGE_TGID] && key_list_has(&options->by, KEY_TID);
	for (size_t kind = 0; kind < ARRAY_COUNT(merged_keys); kind++)
		splits_merged_key |=
			options->merges[kind] && key_list_has(&options->by, merged_keys[kind]);

	arguments_warn_no_effect(splits_merged_key, "--merge", "the keys of --by stay apart");
	arguments_warn_no_effect(options->omits_header && (options->format == FORMAT_XML ||
							   options->format == FORMAT_JSON),
				 "--no-header", "only text and CSV have a header");
}

struct error *report_options_parse(struct report_options *options, int argc, const char **argv)
{
	TRY(diff_command_parse(&options->diff_command, &command, argc, argv, options,
			       &options->line));
	if (options->line.help_shown)
		return NULL;

	if (options->format == FORMAT_XML && options->by.count)
		return error_hint(error_usage("XML has a fixed layout, which --by cannot change"),
				  "use --format=json or --format=csv with --by");
	TRY(check_inversion(options));
	resolve_keys(options);
	if (options->kind != VIEW_FLAT)
		TRY(resolve_stack_view(options));
	TRY(check_sort(options));
	TRY(check_extras(options));
	TRY(diff_command_take_operands(&options->diff_command, &options->selection,
				       &options->line));
	if (options->diff_command.side == SIDE_BEFORE)
		warn_of_ignored_options(options);

	/* A comparison matches images by name, so their labels must not include pids. */
	options->selection.style.shows_owners = !diff_command_has_braces(&options->diff_command) &&
						!key_list_has(&options->by, KEY_PID) &&
						!key_list_has(&options->by, KEY_TID);
	return NULL;
}

void report_options_deinit(struct report_options *options)
{
	selection_deinit(&options->selection);
	diff_command_deinit(&options->diff_command);
	command_line_deinit(&options->line);
}

bool report_options_are_for_terminal(const struct report_options *options)
{
	return options->format == FORMAT_TEXT && !options->selection.acts_as_oprofile &&
	       output_is_stdout(options->output_path) && terminal_detect(STDOUT_FILENO).is_present;
}

bool report_options_are_plain(const struct report_options *options)
{
	return options->format == FORMAT_TEXT && options->kind == VIEW_FLAT && !options->by.count &&
	       !options->lists_symbols && !options->merge_list &&
	       !options->selection.acts_as_oprofile;
}
