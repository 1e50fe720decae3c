// SPDX-License-Identifier: GPL-3.0-or-later
#include "cli/oprofile_tools.h"

#include <stddef.h>

#include "collector/count/option_table.h"
#include "collector/record/option_table.h"

/* clang-format off */
#define SAME(name, letter, argument) { name, letter, argument, NULL, NULL }
#define MAPPED(name, letter, argument, replacement) { name, letter, argument, replacement, NULL }
#define IGNORED(name, letter, argument) { name, letter, argument, "", NULL }
#define REFUSED(name, letter, why) { name, letter, NO_ARG, NULL, why }
#define END { NULL, 0, NO_ARG, NULL, NULL }

const struct oprofile_flag oprofile_common_flags[] = {
	SAME("help", '?', NO_ARG),
	SAME("help", 'h', NO_ARG),
	MAPPED("usage", 'u', NO_ARG, "--help"),
	SAME("version", 'v', NO_ARG),
	END,
};

const struct oprofile_flag oprofile_reader_flags[] = {
	SAME("session-dir", 0, ARG_FORWARDED),
	SAME("image-path", 'p', ARG_FORWARDED),
	SAME("root", 'R', ARG_FORWARDED),
	SAME("exclude-dependent", 'x', NO_ARG),
	IGNORED("verbose", 'V', ARG_IGNORED),
	END,
};

static const struct oprofile_flag operf[] = {
	SAME("append", 'a', NO_ARG),
	SAME("callgraph", 'g', NO_ARG),
	SAME("events", 'e', ARG_FORWARDED),
	SAME("lazy-conversion", 'l', NO_ARG),
	SAME("pid", 'p', ARG_FORWARDED),
	SAME("separate-cpu", 'c', NO_ARG),
	SAME("separate-thread", 't', NO_ARG),
	SAME("session-dir", 'd', ARG_FORWARDED),
	SAME("system-wide", 's', NO_ARG),
	SAME("verbose", 'V', ARG_IGNORED),
	SAME("vmlinux", 'k', ARG_FORWARDED),
	END,
};

static const struct oprofile_flag ocount[] = {
	SAME("brief-format", 'b', NO_ARG),
	SAME("cpu-list", 'C', ARG_FORWARDED),
	SAME("events", 'e', ARG_FORWARDED),
	SAME("output-file", 'f', ARG_FORWARDED),
	SAME("process-list", 'p', ARG_FORWARDED),
	SAME("separate-cpu", 'c', NO_ARG),
	SAME("separate-thread", 't', NO_ARG),
	SAME("system-wide", 's', NO_ARG),
	SAME("thread-list", 'r', ARG_FORWARDED),
	SAME("time-interval", 'i', ARG_FORWARDED),
	SAME("verbose", 'V', NO_ARG),
	END,
};

static const struct oprofile_flag opreport[] = {
	SAME("accumulated", 'a', NO_ARG),
	SAME("callgraph", 'c', NO_ARG),
	SAME("debug-info", 'g', NO_ARG),
	SAME("demangle", 'D', ARG_FORWARDED),
	SAME("details", 'd', NO_ARG),
	SAME("exclude-symbols", 'e', ARG_FORWARDED),
	SAME("global-percent", '%', NO_ARG),
	SAME("include-symbols", 'i', ARG_FORWARDED),
	SAME("long-filenames", 'f', NO_ARG),
	SAME("merge", 'm', ARG_FORWARDED),
	SAME("no-header", 'n', NO_ARG),
	SAME("output-file", 'o', ARG_FORWARDED),
	SAME("reverse-sort", 'r', NO_ARG),
	SAME("show-address", 'w', NO_ARG),
	SAME("sort", 's', ARG_FORWARDED),
	SAME("symbols", 'l', NO_ARG),
	SAME("threshold", 't', ARG_FORWARDED),
	SAME("xml", 'X', NO_ARG),
	END,
};

static const struct oprofile_flag opannotate[] = {
	SAME("assembly", 'a', NO_ARG),
	SAME("base-dirs", 'b', ARG_FORWARDED),
	SAME("demangle", 'D', ARG_FORWARDED),
	SAME("exclude-file", 0, ARG_FORWARDED),
	SAME("exclude-symbols", 'e', ARG_FORWARDED),
	SAME("include-file", 0, ARG_FORWARDED),
	SAME("include-symbols", 'i', ARG_FORWARDED),
	SAME("merge", 'm', ARG_FORWARDED),
	SAME("objdump-params", 0, ARG_FORWARDED),
	SAME("output-dir", 'o', ARG_FORWARDED),
	SAME("search-dirs", 'd', ARG_FORWARDED),
	SAME("source", 's', NO_ARG),
	SAME("threshold", 't', ARG_FORWARDED),
	END,
};

static const struct oprofile_flag oparchive[] = {
	SAME("list-files", 'l', NO_ARG),
	SAME("output-directory", 'o', ARG_FORWARDED),
	END,
};

static const struct oprofile_flag opgprof[] = {
	MAPPED("output-filename", 'o', ARG_FORWARDED, "--output-file"),
	IGNORED("threshold", 't', ARG_IGNORED),
	END,
};

static const struct oprofile_flag ophelp[] = {
	IGNORED("callgraph", 0, ARG_IGNORED),
	REFUSED("check-events", 'e', "the kernel assigns the counters; 'operf -e SPEC true' says "
				     "whether an event is valid"),
	MAPPED("cpu-type", 'c', ARG_FORWARDED, "--pmu"),
	IGNORED("extra-mask", 'E', NO_ARG),
	MAPPED("get-cpu-type", 'r', NO_ARG, "--pmus --available"),
	REFUSED("get-default-event", 'd', "the default is cycles, or cpu-clock without a PMU, at a "
					  "frequency and not a count; leave out -e to get it"),
	IGNORED("unit-mask", 'u', NO_ARG),
	REFUSED("xml", 'X', "events are listed as text only"),
	END,
};

/* cli/local.mk makes a link for each line that starts with TOOL. */
#define TOOL(tool, ...) { .name = #tool, .flags = (tool), __VA_ARGS__ }

const struct oprofile_tool oprofile_tools[] = {
	TOOL(operf, .traits = WRAPS_COMMAND | WRITES_SESSION, .own_options = record_option_table),
	TOOL(ocount, .traits = WRAPS_COMMAND, .own_options = count_option_table),
	TOOL(opreport, .traits = READS_SESSION),
	TOOL(opannotate, .traits = READS_SESSION),
	TOOL(oparchive, .traits = READS_SESSION),
	TOOL(opgprof, .traits = READS_SESSION, .default_option = "--output-file=gmon.out"),
	TOOL(ophelp, .traits = 0),
	{ .name = NULL },
};
/* clang-format on */
