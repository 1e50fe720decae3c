// SPDX-License-Identifier: GPL-3.0-or-later
/* The command line of `hotbin top`. Most of it is passed on to `record`, which checks it. */
#pragma once

#include "report/commands/screen_options.h"

/* Starts as all zeroes. */
struct top_options {
	struct command_line line;
	struct screen_options screen;
	struct selection selection;
	const char *save_directory;
	VECTOR(const char *) record_arguments; /* ends with NULL */
	struct string_pool words;	       /* holds some of those */
	bool has_target;
	bool has_frequency;
};

MUST_CHECK struct error *top_options_parse(struct top_options *options, int argc,
					   const char **argv);
void top_options_deinit(struct top_options *options);
