// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/options.h"

#include <string.h>

#include "collector/count/option_table.h"
#include "collector/targets/by_name.h"
#include "libbase/clock.h"

static struct error *take_interval(struct count_options *options, const char *argument)
{
	const char *colon = strchrnul(argument, ':');
	AUTO_FREE char *length = strndup(argument, (size_t)(colon - argument));
	uint64_t milliseconds;

	TRY_ALLOC(length);
	TRY(command_number("MS in --time-interval", length, 1, UINT32_MAX, &milliseconds));
	options->interval = milliseconds * MILLISECOND;
	options->max_intervals = 0;
	return *colon ? command_number("N in --time-interval", colon + 1, 1, UINT32_MAX,
				       &options->max_intervals)
		      : NULL;
}

static struct error *take_option(void *settings, int key, const char *argument)
{
	static const char *const formats[] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_BRIEF] = "brief",
		[FORMAT_JSON] = "json",
	};
	struct count_options *options = settings;
	size_t format;

	switch (key) {
	case 'e':
		return vector_push(&options->events, argument);
	case 'p':
		return targets_parse_ids(&options->targets.pids, "--process-list", argument);
	case 'r':
		return targets_parse_ids(&options->tids, "--thread-list", argument);
	case COUNT_KEY_COMM:
		return vector_push(&options->targets.comms, argument);
	case COUNT_KEY_USER:
		options->targets.user = argument;
		break;
	case 's':
		options->targets.is_system_wide = true;
		break;
	case 'C':
		options->targets.cpu_list = argument;
		break;
	case 't':
		options->per_thread = true;
		break;
	case 'c':
		options->per_cpu = true;
		break;
	case 'i':
		return take_interval(options, argument);
	case COUNT_KEY_DURATION:
		return command_seconds("--duration", argument, 0.001, &options->duration);
	case COUNT_KEY_FORMAT:
		TRY(command_choice("--format", argument, formats, ARRAY_COUNT(formats), &format));
		options->format = (enum count_format)format;
		break;
	case 'b':
		options->format = FORMAT_BRIEF;
		break;
	case COUNT_KEY_JSON:
		options->format = FORMAT_JSON;
		break;
	case 'f':
		options->output = argument;
		break;
	default:
		options->verbose = true;
		break;
	}
	return NULL;
}

static const struct command command = {
	.name = "hotbin count",
	.operands = "[OPTION...] [--] [COMMAND [ARG...]]",
	.summary = "Count events for a command, processes, threads, CPUs or the whole system.",
	.examples = "  hotbin count -e cycles,instructions make -j2\n"
		    "  hotbin count -e page-faults -p 812 --separate-thread --duration 10\n"
		    "  hotbin count -e context-switches -s -c -i 1000:60 --json\n",
	.options = count_option_table,
	.on_option = take_option,
	.wraps_command = true,
};

static struct error *resolve_scope(struct count_options *options)
{
	const struct targets *targets = &options->targets;
	bool has_command = options->line.operand_count;
	bool has_cpus = targets->is_system_wide || targets->cpu_list;
	int kinds = (has_command || has_cpus) + !!targets->pids.count + !!options->tids.count;

	if (!kinds)
		return error_hint(error_usage("there is nothing to count"),
				  "give a command, as in 'hotbin count make -j2', or -p, -r, -C "
				  "or -s");
	if (kinds > 1)
		return error_hint(
			error_usage("--process-list and --thread-list cannot be used with "
				    "each other, a command, --cpu-list or --system-wide"),
			"--duration limits the time");
	if (has_command && targets->cpu_list && !targets->is_system_wide)
		return error_hint(error_usage("--cpu-list counts all that runs on those CPUs"),
				  "add --system-wide to do that while the command runs");

	if (has_cpus)
		options->scope = targets->cpu_list ? SCOPE_CPUS : SCOPE_SYSTEM;
	else if (!has_command)
		options->scope = options->tids.count ? SCOPE_THREADS : SCOPE_PROCESSES;

	if (options->per_cpu && !has_cpus)
		return error_usage("--separate-cpu needs --system-wide or --cpu-list");
	if (options->per_thread && (has_command || has_cpus))
		return error_usage("--separate-thread needs --process-list or --thread-list");
	return NULL;
}

struct error *count_options_parse(struct count_options *options, int argc, const char **argv)
{
	*options = (struct count_options){ .scope = SCOPE_COMMAND };
	TRY(command_parse(&command, argc, argv, options, &options->line));
	if (options->line.help_shown)
		return NULL;
	TRY(targets_find_by_name(&options->targets, options->line.operand_count ||
							    options->tids.count ||
							    options->targets.cpu_list));
	return resolve_scope(options);
}

void count_options_deinit(struct count_options *options)
{
	command_line_deinit(&options->line);
	vector_deinit(&options->events);
	targets_deinit(&options->targets);
	vector_deinit(&options->tids);
}
