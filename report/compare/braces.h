// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A command line that may have "{ A } { B }". One that has is parsed once for each side.
 *
 * Specifications inside braces belong to that side, and so do the options that choose samples and
 * files. They are read after what is outside, so that they override it or add to its lists. All
 * other options apply to both sides wherever they stand, and must not conflict.
 */
#pragma once

#include "report/compare/diff_args.h"
#include "report/data/selection.h"

/* Starts as all zeroes, but for `side`. */
struct braces {
	enum side side; /* whose settings to fill */
	struct diff_args args;
	struct command_line inner_lines[SIDES];
};

/* Stands in for command_parse(). `braces` must outlive the settings. */
MUST_CHECK struct error *braces_parse(struct braces *braces, const struct command *command,
				      int argc, const char **argv, void *settings,
				      struct command_line *line);

/* Stands in for selection_take_operands(). */
MUST_CHECK struct error *braces_take_operands(const struct braces *braces,
					      struct selection *selection,
					      const struct command_line *line);
void braces_deinit(struct braces *braces);

static inline bool braces_are_present(const struct braces *braces)
{
	return braces->args.has_braces;
}
