// SPDX-License-Identifier: GPL-3.0-or-later
/* The command line of `hotbin count`. */
#pragma once

#include "collector/targets/targets.h"
#include "libbase/command.h"

enum count_scope {
	SCOPE_COMMAND,
	SCOPE_PROCESSES,
	SCOPE_THREADS,
	SCOPE_CPUS,
	SCOPE_SYSTEM,
};

enum count_format {
	FORMAT_TEXT,
	FORMAT_BRIEF,
	FORMAT_JSON,
};

struct count_options {
	struct command_line line;
	VECTOR(const char *) events;
	enum count_scope scope;
	struct targets targets;
	pid_vector tids;
	bool per_thread;
	bool per_cpu;
	enum count_format format;
	const char *output; /* NULL for stdout */
	bool verbose;

	/* 0 where not given. Times are in nanoseconds. */
	uint64_t duration;
	uint64_t interval;
	uint64_t max_intervals;
};

/* `options` needs count_options_deinit() after a failure too. */
MUST_CHECK struct error *count_options_parse(struct count_options *options, int argc,
					     const char **argv);
void count_options_deinit(struct count_options *options);
