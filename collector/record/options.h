// SPDX-License-Identifier: GPL-3.0-or-later
/* The command line of `hotbin record`. */
#pragma once

#include "collector/sources/source.h"
#include "collector/targets/targets.h"
#include "libbase/command.h"

struct record_options {
	struct command_line line; /* its operands are the command to run */
	VECTOR(const char *) events;
	uint32_t frequency; /* 0 for the default */
	enum stack_method stacks;
	enum capture_method capture;
	size_t stack_bytes; /* 0 for the default */
	struct targets targets;
	const char *filter;
	const char *vmlinux;
	const char *raw;
	const char *on_rotate;

	/* In nanoseconds; 0 where the option was not given. */
	uint64_t delay;
	uint64_t duration;
	uint64_t rotate;

	uint64_t keep; /* 0 for all */
	const char *directory;
	uint32_t run_flags; /* enum run_flag */
	bool is_wall;
	bool jit;
	bool is_lazy;
	bool append;
	bool is_watched; /* by `hotbin top`, which wants its first samples soon */
	bool verbose;
};

/* The options need record_options_deinit() after a failure too. */
MUST_CHECK struct error *record_options_parse(struct record_options *options, int argc,
					      const char **argv);
void record_options_deinit(struct record_options *options);
