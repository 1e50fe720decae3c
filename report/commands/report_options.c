// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/report_options.h"

#include "libbase/text.h"

enum {
	OPTION_BY = 256,
	OPTION_FORMAT,
};

static const struct poptOption option_table[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, 'l', "list functions", NULL },
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY,
	  "one row for each combination of event, pid, tid, comm, cpu, cgroup, application, image, "
	  "symbol, address",
	  "KEY,..." },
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

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct report_options *options = settings;

	switch (key) {
	case 'l':
		options->lists_symbols = true;
		return NULL;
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
	.operands = "[OPTION...] [session:NAME,...]",
	.summary =
		"Show where the samples of a session fell. With no option, list the applications\n"
		"and the images that each used.",
	.examples = "  hotbin report -l -t 1                 functions with at least 1%\n"
		    "  hotbin report --by comm,tid           threads\n"
		    "  hotbin report -l session:previous     the recording before the last\n"
		    "  hotbin report --by pid,image,symbol --format json\n",
	.options = option_table,
	.on_option = on_option,
};

struct error *report_options_parse(struct report_options *options, int argc, const char **argv)
{
	TRY(command_parse(&command, argc, argv, options, &options->line));
	if (options->line.answered)
		return NULL;

	if (options->format == FORMAT_XML && options->by.count)
		return error_remedy(error_usage("XML has a fixed layout, which --by cannot change"),
				    "use --format=json or --format=csv with --by");
	return selection_take_operands(&options->selection, &options->line);
}

void report_options_deinit(struct report_options *options)
{
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}
