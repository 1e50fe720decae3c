// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/options.h"

#include "libsession/directory.h"
#include "libsession/profile.h"

enum {
	KEY_UNWIND = 256,
	KEY_STACK_SIZE,
	KEY_JIT,
	KEY_CGROUP,
	KEY_FILTER,
	KEY_DURATION,
	KEY_DELAY,
	KEY_ROTATE,
	KEY_KEEP,
	KEY_TRACE,
	KEY_RAW,
	KEY_ON_ROTATE,
};

/* clang-format off */
static const struct poptOption table[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "what to sample (default: cycles, or cpu-clock without a PMU)", "SPEC[,SPEC...]" },
	{ "frequency", 'F', POPT_ARG_STRING, NULL, 'F',
	  "samples a second for each running thread (default: 1000)", "HZ" },
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g',
	  "record whole call stacks, with or without frame pointers", NULL },
	{ "unwind", 0, POPT_ARG_STRING, NULL, KEY_UNWIND,
	  "how -g gets them: auto (the default), or fp for frame pointers", "auto|fp" },
	{ "stack-size", 0, POPT_ARG_STRING, NULL, KEY_STACK_SIZE,
	  "how much of the stack -g copies (default: as the rings allow)", "BYTES" },
	{ "jit", 0, POPT_ARG_NONE, NULL, KEY_JIT,
	  "make JVMs, Node, Python 3.12+ and .NET name their generated code", NULL },
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p',
	  "sample running processes, with their threads and children", "PID[,PID...]" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's',
	  "sample everything, for as long as the command runs if there is one", NULL },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, 'C', "sample on these CPUs only", "0,2-3" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, KEY_CGROUP,
	  "sample whatever runs in this control group", "PATH" },
	{ "filter", 0, POPT_ARG_STRING, NULL, KEY_FILTER,
	  "keep only samples in this library or function", "IMAGE[:SYMBOL]" },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, 'k',
	  "the running kernel's ELF file, for exact names and source lines", "FILE" },
	{ "duration", 0, POPT_ARG_STRING, NULL, KEY_DURATION, "stop after this time", "SECONDS" },
	{ "delay", 0, POPT_ARG_STRING, NULL, KEY_DELAY,
	  "start after this time; SIGUSR1 pauses and resumes", "SECONDS" },
	{ "rotate", 0, POPT_ARG_STRING, NULL, KEY_ROTATE,
	  "start a new named session at this interval", "SECONDS" },
	{ "keep", 0, POPT_ARG_STRING, NULL, KEY_KEEP, "keep only the newest of those", "N" },
	{ "on-rotate", 0, POPT_ARG_STRING, NULL, KEY_ON_ROTATE,
	  "run COMMAND with the name of each finished session", "COMMAND" },
	{ "raw", 0, POPT_ARG_STRING, NULL, KEY_RAW,
	  "also keep the kernel's records, as a perf.data", "FILE" },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, NULL, 'l',
	  "only write those records, and convert them at the end", NULL },
	{ "trace", 0, POPT_ARG_NONE, NULL, KEY_TRACE,
	  "also keep each sample's time, for 'hotbin script'", NULL },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where the session goes (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ "append", 'a', POPT_ARG_NONE, NULL, 'a', "add to the current session", NULL },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "split reports by thread", NULL },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "split reports by CPU", NULL },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, 'V', "print diagnostics", NULL },
	POPT_TABLEEND,
};
/* clang-format on */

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
	uint64_t bytes;
	size_t method;

	want_stacks(options);
	if (key == KEY_UNWIND) {
		TRY(command_choice("--unwind", argument, methods, ARRAY_COUNT(methods), &method));
		options->stacks = method ? STACKS_FP : STACKS_AUTO;
	} else if (key == KEY_STACK_SIZE) {
		/* Accept 64 KiB, which users give to mean the maximum, and clamp it. */
		TRY(command_number("--stack-size", argument, 8, 64 * KIB, &bytes));
		options->stack_bytes =
			(size_t)MIN(roundup(bytes, sizeof(uint64_t)), STACK_COPY_MAX_BYTES);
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
	case KEY_UNWIND:
	case KEY_STACK_SIZE:
		return take_stack_option(options, key, argument);
	case KEY_JIT:
		options->jit = true;
		options->run_flags |= RUN_JIT;
		break;
	case 'p':
		return targets_parse_ids(&options->targets.pids, "--pid", argument);
	case 's':
		options->targets.is_system_wide = true;
		break;
	case 'C':
		options->targets.cpu_list = argument;
		break;
	case KEY_CGROUP:
		options->targets.cgroup = argument;
		break;
	case KEY_FILTER:
		options->filter = argument;
		break;
	case 'k':
		options->vmlinux = argument;
		break;
	case KEY_DURATION:
		return command_seconds("--duration", argument, 0.001, &options->duration);
	case KEY_DELAY:
		return command_seconds("--delay", argument, 0, &options->delay);
	case KEY_ROTATE:
		return command_seconds("--rotate", argument, 0.1, &options->rotate);
	case KEY_KEEP:
		return command_number("--keep", argument, 1, UINT32_MAX, &options->keep);
	case 'd':
		options->directory = argument;
		break;
	case 'a':
		options->append = true;
		break;
	case KEY_ON_ROTATE:
		options->on_rotate = argument;
		return *argument ? NULL : error_usage("--on-rotate needs a command");
	case KEY_RAW:
		options->raw = argument;
		break;
	case 'l':
		options->is_lazy = true;
		break;
	case KEY_TRACE:
		options->run_flags |= RUN_TRACE;
		break;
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
		    "  hotbin record -e cpu-clock,page-faults:100 --append ./test\n"
		    "  hotbin record -g --pid 812 --duration 10\n"
		    "  hotbin record --system-wide --rotate 600 --keep 144\n",
	.options = table,
	.on_option = take_option,
	.wraps_command = true,
};

static struct error *resolve_targets(struct record_options *options)
{
	struct targets *targets = &options->targets;
	bool has_command = options->line.operand_count;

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
	if (!has_command && !targets_are_running(targets))
		return error_hint(error_usage("there is no command to record"),
				  "give one, as in 'hotbin record make -j2', or --pid or "
				  "--system-wide");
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
	return resolve_targets(options);
}

void record_options_deinit(struct record_options *options)
{
	command_line_deinit(&options->line);
	vector_deinit(&options->events);
	vector_deinit(&options->targets.pids);
}
