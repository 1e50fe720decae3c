// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/options.h"

#include "collector/record/option_table.h"
#include "collector/targets/by_name.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "libsession/directory.h"
#include "libsession/profile.h"

static void want_stacks(struct record_options *options)
{
	options->run_flags |= RUN_STACKS;
	if (options->stacks == STACKS_NONE)
		options->stacks = STACKS_AUTO;
}

static struct error *take_stack_option(struct record_options *options, int key,
				       const char *argument)
{
	static const char *const methods[] = { "auto", "fp" };
	static const char *const captures[] = {
		[CAPTURE_AUTO] = "auto", [CAPTURE_BPF] = "bpf", [CAPTURE_PERF] = "perf"
	};
	uint64_t bytes;
	size_t method;

	want_stacks(options);
	if (key == RECORD_KEY_UNWIND) {
		TRY(command_choice("--unwind", argument, methods, ARRAY_COUNT(methods), &method));
		options->stacks = method ? STACKS_FP : STACKS_AUTO;
	} else if (key == RECORD_KEY_CAPTURE) {
		TRY(command_choice("--capture", argument, captures, ARRAY_COUNT(captures),
				   &method));
		options->capture = (enum capture_method)method;
	} else if (key == RECORD_KEY_STACK_SIZE) {
		TRY(command_number("--stack-size", argument, 8, BPF_STACK_MAX_BYTES, &bytes));
		options->stack_bytes = (size_t)roundup(bytes, sizeof(uint64_t));
	} else if (key == RECORD_KEY_WALL) {
		options->is_wall = true;
	}
	return NULL;
}

static struct error *take_option(void *settings, int key, const char *argument)
{
	struct record_options *options = settings;
	uint64_t number;

	switch (key) {
	case 'e':
		return vector_push(&options->events, argument);
	case 'F':
		TRY(command_number("--frequency", argument, 1, UINT32_MAX, &number));
		options->frequency = (uint32_t)number;
		break;
	case 'g':
	case RECORD_KEY_WALL:
	case RECORD_KEY_CAPTURE:
	case RECORD_KEY_UNWIND:
	case RECORD_KEY_STACK_SIZE:
		return take_stack_option(options, key, argument);
	case RECORD_KEY_JIT:
		options->jit = true;
		options->run_flags |= RUN_JIT;
		break;
	case 'p':
		return targets_parse_ids(&options->targets.pids, "--pid", argument);
	case RECORD_KEY_COMM:
		return vector_push(&options->targets.comms, argument);
	case RECORD_KEY_USER:
		options->targets.user = argument;
		break;
	case 's':
		options->targets.is_system_wide = true;
		break;
	case 'C':
		options->targets.cpu_list = argument;
		break;
	case RECORD_KEY_CGROUP:
		options->targets.cgroup = argument;
		break;
	case RECORD_KEY_FILTER:
		options->filter = argument;
		break;
	case 'k':
		options->vmlinux = argument;
		break;
	case RECORD_KEY_DURATION:
		return command_seconds("--duration", argument, 0.001, &options->duration);
	case RECORD_KEY_DELAY:
		return command_seconds("--delay", argument, 0, &options->delay);
	case RECORD_KEY_ROTATE:
		return command_seconds("--rotate", argument, 0.1, &options->rotate);
	case RECORD_KEY_KEEP:
		return command_number("--keep", argument, 1, UINT32_MAX, &options->keep);
	case 'd':
		options->directory = argument;
		break;
	case 'a':
		options->append = true;
		break;
	case RECORD_KEY_ON_ROTATE:
		options->on_rotate = argument;
		return *argument ? NULL : error_usage("--on-rotate needs a command");
	case RECORD_KEY_RAW:
		options->raw = argument;
		break;
	case 'l':
		options->is_lazy = true;
		break;
	case RECORD_KEY_TRACE:
		options->run_flags |= RUN_TRACE;
		break;
	case RECORD_KEY_WATCHED:
		options->is_watched = true;
		break;
	case 'o':
		return error_hint(error_usage("-o is perf's option: hotbin writes a session into a "
					      "directory"),
				  "name that with -d DIR; --raw FILE also keeps a perf.data");
	case 't':
		options->run_flags |= RUN_SEPARATE_THREAD;
		break;
	case 'c':
		options->run_flags |= RUN_SEPARATE_CPU;
		break;
	default:
		options->verbose = true;
		break;
	}
	return NULL;
}

static const struct command command = {
	.name = "hotbin record",
	.operands = "[OPTION...] [--] [COMMAND [ARG...]]",
	.summary = "Sample a command, running processes or the whole system.",
	.examples = "  hotbin record make -j2\n"
		    "  hotbin record -g -F 10000 ./server --once\n"
		    "  hotbin record --wall ./slow-script\n"
		    "  hotbin record -e cpu-clock,page-faults:100 --append ./test\n"
		    "  hotbin record -g --pid 812 --duration 10\n"
		    "  hotbin record --system-wide --rotate 600 --keep 144\n",
	.options = record_option_table,
	.on_option = take_option,
	.wraps_command = true,
};

/* perf's -a is our -s. Nobody means to append a profile of sleep(1). */
static struct error *check_perf_habit(const struct record_options *options)
{
	static const char pointer[] = "-a is --append here; perf's -a, for the whole system, is -s";
	const char *program = options->line.operands[0];

	if (!program)
		return error_hint(error_usage("there is no command to record"), "%s", pointer);
	if (strcmp(text_base_name(program), "sleep") == 0)
		message("only sleep is recorded: %s", pointer);
	return NULL;
}

/* perf's -c takes a period. Ours takes nothing, so that number is about to be run as a command. */
static void check_perf_period(const struct record_options *options)
{
	const char *program = options->line.operands[0];
	uint64_t period;

	if (options->run_flags & RUN_SEPARATE_CPU && program && text_to_u64(program, 10, &period))
		message("-c is --separate-cpu here; for perf's -c %s, write -e EVENT:%s", program,
			program);
}

static struct error *resolve_targets(struct record_options *options)
{
	struct targets *targets = &options->targets;
	bool has_command = options->line.operand_count;

	TRY(targets_find_by_name(targets, has_command));
	if (targets->pids.count && (has_command || targets->is_system_wide || targets->cgroup))
		return error_hint(
			error_usage("--pid cannot be used with a command, --system-wide or "
				    "--cgroup"),
			"--duration limits the time");
	if (targets->cgroup || (targets->cpu_list && !has_command && !targets->pids.count))
		targets->is_system_wide = true;
	if (targets->is_system_wide)
		options->run_flags |= RUN_SYSTEM_WIDE;
	if (targets_are_running(targets))
		options->run_flags |= RUN_ATTACHED;
	if (options->append && !targets_are_running(targets))
		TRY(check_perf_habit(options));
	if (!has_command && !targets_are_running(targets))
		return error_hint(error_usage("there is no command to record"),
				  "give one, as in 'hotbin record make -j2', or --pid or "
				  "--system-wide");
	return NULL;
}

static struct error *check_wall(const struct record_options *options)
{
	if (options->events.count)
		return error_hint(
			error_usage(
				"--wall cannot be used with --events: its one event is wall-clock"),
			"-F sets the rate");
	if (options->targets.cpu_list)
		return error_usage(
			"--wall cannot be used with --cpu-list: a thread that waits is on no CPU");
	if (options->filter)
		return error_hint(
			error_usage("--wall cannot be used with --filter, which would leave out "
				    "part of each thread's time"),
			"select in the report instead, as in 'hotbin report --tree state:blocked'");
	if (options->raw || options->is_lazy)
		return error_usage("--wall cannot be used with %s: perf's records do not hold the "
				   "stacks of waits",
				   options->raw ? "--raw" : "--lazy-conversion");
	return NULL;
}

struct error *record_options_parse(struct record_options *options, int argc, const char **argv)
{
	*options = (struct record_options){ .directory = SESSION_DEFAULT_DIRECTORY };
	TRY(command_parse(&command, argc, argv, options, &options->line));
	if (options->line.help_shown)
		return NULL;
	if ((options->keep || options->on_rotate) && !options->rotate)
		return error_usage("%s needs --rotate", options->keep ? "--keep" : "--on-rotate");
	if (options->is_lazy && (options->rotate || options->jit))
		return error_usage("--lazy-conversion cannot be used with %s, which needs records "
				   "as they arrive",
				   options->jit ? "--jit" : "--rotate");
	if (options->append && options->rotate)
		return error_usage(
			"--append cannot be used with --rotate, which starts new sessions");
	if (options->is_wall)
		TRY(check_wall(options));
	check_perf_period(options);
	return resolve_targets(options);
}

void record_options_deinit(struct record_options *options)
{
	command_line_deinit(&options->line);
	vector_deinit(&options->events);
	targets_deinit(&options->targets);
}
