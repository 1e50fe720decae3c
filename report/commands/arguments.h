// SPDX-License-Identifier: GPL-3.0-or-later
/* Argument parsing that several subcommands share. */
#pragma once

#include "libbase/error.h"

enum merge {
	MERGE_LIB,
	MERGE_CPU,
	MERGE_TID,
	MERGE_TGID,
	MERGE_UNIT_MASK,
	MERGE_KINDS,
};

/* The command line as it could be typed again, for the caller to free. NULL without memory. */
char *arguments_title(int argc, const char **argv);

/* Reads the argument of `option`: a percentage, with or without a trailing '%'. */
MUST_CHECK struct error *arguments_percentage(const char *option, const char *text,
					      double *percent);

/* The same for --threshold, which is at most 100. */
MUST_CHECK struct error *arguments_threshold(const char *text, double *percent);

/* The argument of --drift. Starts as all zeroes. */
struct drift_option {
	double percent;
	bool is_given;
};

#define DRIFT_HELP "with { A } { B }, the change in speed that counts as none (10 by default)"

MUST_CHECK struct error *arguments_drift(const char *text, struct drift_option *drift);

/* The percentage that was given, or else the default. */
double drift_option_percent(struct drift_option drift);

/* The error for an option that was given outside a comparison. */
MUST_CHECK struct error *arguments_need_comparison(const char *option);

/* Reads the argument of --merge, and sets the flags that it names. */
MUST_CHECK struct error *arguments_merge(const char *text, bool merges[MERGE_KINDS]);

/*
 * Warns of an option that cannot change this output. It is not refused, since the output is right
 * all the same, and scripts pass one set of options to several formats.
 */
void arguments_warn_no_effect(bool is_given, const char *option, const char *reason);

/* Reads the argument of --syntax. */
MUST_CHECK struct error *arguments_syntax(const char *argument, bool *is_intel);
