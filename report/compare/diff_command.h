// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Parses a command line that may contain "{ A } { B }". If it does, it is parsed once for each
 * side.
 *
 * Specifications inside braces belong to that side, and so do the options that choose samples and
 * files. They are read after what is outside, so that they override it or add to its lists. All
 * other options apply to both sides wherever they stand, and must not conflict.
 */
#pragma once

#include "report/compare/diff_args.h"
#include "report/data/selection.h"

/* Starts as all zeroes, but for `side`. */
struct diff_command {
	enum side side; /* whose settings to fill */
	struct diff_args args;
	struct command_line inner_lines[SIDES];
};

/* Replaces command_parse(). `diff_command` must outlive the settings. */
MUST_CHECK struct error *diff_command_parse(struct diff_command *diff_command,
					    const struct command *command, int argc,
					    const char **argv, void *settings,
					    struct command_line *line);

/* Replaces selection_take_operands(). */
MUST_CHECK struct error *diff_command_take_operands(const struct diff_command *diff_command,
						    struct selection *selection,
						    const struct command_line *line);
void diff_command_deinit(struct diff_command *diff_command);

static inline bool diff_command_has_braces(const struct diff_command *diff_command)
{
	return diff_command->args.has_braces;
}
