// SPDX-License-Identifier: GPL-3.0-or-later
#include "cli/oprofile_tools.h"

#include <stddef.h>

/* clang-format off */
#define SAME(name, letter, argument) { name, letter, argument, NULL, NULL }
#define MAPPED(name, letter, argument, ours) { name, letter, argument, ours, NULL }
#define IGNORED(name, letter, argument) { name, letter, argument, "", NULL }
#define REFUSED(name, letter, why) { name, letter, BARE, NULL, why }
#define END { NULL, 0, BARE, NULL, NULL }

const struct oprofile_flag oprofile_common_flags[] = {
	SAME("help", '?', BARE),
	SAME("help", 'h', BARE),
	MAPPED("usage", 'u', BARE, "--help"),
	SAME("version", 'v', BARE),
	END,
};

const struct oprofile_flag oprofile_reader_flags[] = {
	SAME("session-dir", 0, PASSED),
	SAME("image-path", 'p', PASSED),
	SAME("root", 'R', PASSED),
	SAME("exclude-dependent", 'x', BARE),
	IGNORED("verbose", 'V', DROPPED),
	END,
};

static const struct oprofile_flag operf[] = {
	SAME("append", 'a', BARE),
	SAME("callgraph", 'g', BARE),
	SAME("events", 'e', PASSED),
	SAME("lazy-conversion", 'l', BARE),
	SAME("pid", 'p', PASSED),
	SAME("separate-cpu", 'c', BARE),
	SAME("separate-thread", 't', BARE),
	SAME("session-dir", 'd', PASSED),
	SAME("system-wide", 's', BARE),
	SAME("verbose", 'V', DROPPED),
	SAME("vmlinux", 'k', PASSED),
	END,
};

static const struct oprofile_flag ocount[] = {
	SAME("brief-format", 'b', BARE),
	SAME("cpu-list", 'C', PASSED),
	SAME("events", 'e', PASSED),
	SAME("output-file", 'f', PASSED),
	SAME("process-list", 'p', PASSED),
	SAME("separate-cpu", 'c', BARE),
	SAME("separate-thread", 't', BARE),
	SAME("system-wide", 's', BARE),
	SAME("thread-list", 'r', PASSED),
	SAME("time-interval", 'i', PASSED),
	SAME("verbose", 'V', BARE),
	END,
};

static const struct oprofile_flag opreport[] = {
	SAME("accumulated", 'a', BARE),
	SAME("callgraph", 'c', BARE),
	SAME("debug-info", 'g', BARE),
	SAME("demangle", 'D', PASSED),
	SAME("details", 'd', BARE),
	SAME("exclude-symbols", 'e', PASSED),
	SAME("global-percent", '%', BARE),
	SAME("include-symbols", 'i', PASSED),
	SAME("long-filenames", 'f', BARE),
	SAME("merge", 'm', PASSED),
	SAME("no-header", 'n', BARE),
	SAME("output-file", 'o', PASSED),
	SAME("reverse-sort", 'r', BARE),
	SAME("show-address", 'w', BARE),
	SAME("sort", 's', PASSED),
	SAME("symbols", 'l', BARE),
	SAME("threshold", 't', PASSED),
	SAME("xml", 'X', BARE),
	END,
};

static const struct oprofile_flag opannotate[] = {
	SAME("assembly", 'a', BARE),
	SAME("base-dirs", 'b', PASSED),
	SAME("demangle", 'D', PASSED),
	SAME("exclude-file", 0, PASSED),
	SAME("exclude-symbols", 'e', PASSED),
	SAME("include-file", 0, PASSED),
	SAME("include-symbols", 'i', PASSED),
	SAME("merge", 'm', PASSED),
	SAME("objdump-params", 0, PASSED),
	SAME("output-dir", 'o', PASSED),
	SAME("search-dirs", 'd', PASSED),
	SAME("source", 's', BARE),
	SAME("threshold", 't', PASSED),
	END,
};

static const struct oprofile_flag oparchive[] = {
	SAME("list-files", 'l', BARE),
	SAME("output-directory", 'o', PASSED),
	END,
};

static const struct oprofile_flag opgprof[] = {
	MAPPED("output-filename", 'o', PASSED, "--output-file"),
	IGNORED("threshold", 't', DROPPED),
	END,
};

static const struct oprofile_flag ophelp[] = {
	IGNORED("callgraph", 0, DROPPED),
	REFUSED("check-events", 'e', "the kernel assigns the counters; 'operf -e SPEC true' says "
				     "whether an event is valid"),
	MAPPED("cpu-type", 'c', PASSED, "--pmu"),
	IGNORED("extra-mask", 'E', BARE),
	MAPPED("get-cpu-type", 'r', BARE, "--pmus --available"),
	REFUSED("get-default-event", 'd', "the default is cycles, or cpu-clock without a PMU, at a "
					  "frequency and not a count; leave out -e to get it"),
	IGNORED("unit-mask", 'u', BARE),
	REFUSED("xml", 'X', "events are listed as text only"),
	END,
};

/* cli/local.mk makes a link for each line that starts with TOOL. */
#define TOOL(name, command, flags, traits) { #name, command, flags, traits }

const struct oprofile_tool oprofile_tools[] = {
	TOOL(operf, "record", operf, WRAPS_COMMAND | WRITES_SESSION),
	TOOL(ocount, "count", ocount, WRAPS_COMMAND),
	TOOL(opreport, "report", opreport, READS_SESSION),
	TOOL(opannotate, "annotate", opannotate, READS_SESSION),
	TOOL(oparchive, "archive", oparchive, READS_SESSION),
	TOOL(opgprof, "export --format=gprof --output-file=gmon.out", opgprof, READS_SESSION),
	TOOL(ophelp, "list", ophelp, 0),
	{ NULL, NULL, NULL, 0 },
};
/* clang-format on */
