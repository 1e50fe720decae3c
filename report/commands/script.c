// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin script`: one entry for each sample, in time order. */
#include "libbase/message.h"
#include "report/commands/commands.h"
#include "report/data/advice.h"
#include "report/data/load.h"
#include "report/data/time_filter.h"
#include "report/data/wall_time.h"
#include "report/data/warnings.h"
#include "report/script/samples.h"

struct script_options {
	struct command_line line;
	struct selection selection;
	struct field_choices choices;
	const char *output_path;
};

static void script_options_deinit(struct script_options *options)
{
	selection_deinit(&options->selection);
	command_line_deinit(&options->line);
}

static const struct poptOption option_table[] = {
	{ "fields", 'F', POPT_ARG_STRING, NULL, 'F',
	  "what to print, of comm, pid, tid, cpu, time, period, event, state, ip, sym, symoff, "
	  "dso, srcline; +FIELD and -FIELD amend the default",
	  "FIELD,..." },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o', "write the samples to FILE", "FILE" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)selection_options, 0, NULL, NULL },
	POPT_TABLEEND,
};

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct script_options *options = settings;

	if (key == 'F')
		return field_choices_parse(&options->choices, argument);
	if (key != 'o')
		return selection_take_option(&options->selection, key, argument);
	options->output_path = argument;
	return NULL;
}

static const struct command command = {
	.name = "hotbin script",
	.operands = "[OPTION...] [SPECIFICATION...]",
	.summary = "Print each sample in time order, in the layout of 'perf script'. The session\n"
		   "must come from 'hotbin record --trace' or 'hotbin import'.",
	.examples = "  hotbin script -F +pid,+srcline\n"
		    "  hotbin script -F time,sym --time +0.5-+2\n"
		    "  hotbin script | stackcollapse-perf.pl\n",
	.options = option_table,
	.on_option = on_option,
};

static bool knows_cpus(const struct dataset *data)
{
	FOR_EACH(count, &data->counts) {
		if ((*count)->site.cpu != CPU_UNKNOWN)
			return true;
	}
	return !data->counts.count;
}

static struct error *write_samples(struct dataset *data, const struct script_options *options,
				   struct output *output)
{
	struct script_fields fields;
	TRY(script_fields_resolve(&fields, &options->choices, knows_cpus(data)));
	if (fields.has[SCRIPT_STATE])
		TRY(wall_time_require(data, "the field 'state'"));
	TRY(time_filter_sort_trace(data));

	TRY(output_open(output, options->output_path));
	return script_write_samples(data, &fields, output);
}

struct error *script_command(int argc, const char **argv)
{
	CLEANUP(script_options_deinit) struct script_options options = { 0 };
	struct selection *selection = &options.selection;
	TRY(command_parse(&command, argc, argv, &options, &options.line));
	if (options.line.help_shown)
		return NULL;
	TRY(selection_take_operands(selection, &options.line));

	/* Only a symbol filter needs all debug data to be read before output starts. */
	selection->scope = selection_filters_symbols(selection) ? SCOPE_STACK : SCOPE_LEAF;
	selection->wants_trace = true;
	AUTO_SANDBOX struct sandbox sandbox =
		sandbox_of(output_sandbox_policy(options.output_path));
	selection->sandbox = &sandbox;
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	TRY(dataset_load(&data, selection));
	CLEANUP(output_deinit) struct output output = OUTPUT_CLOSED;
	TRY(write_samples(&data, &options, &output));

	/* Warn of truncated stacks only if the session has stacks. */
	selection->scope = dataset_has_stacks(&data) ? SCOPE_STACK : SCOPE_LEAF;
	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	TRY(warnings_gather(&warnings, &data));
	TRY(output_finish(&output));
	warnings_print(&warnings);
	if (!data.totals.samples)
		message_error(advice_explain_no_samples(&data));
	return NULL;
}
