// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * "{ A } { B }" among the operands. A command line that has braces is parsed once for each side,
 * so that the options, and the specifications outside the braces, apply to both.
 */
#pragma once

#include "report/data/selection.h"

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDES,
};

/* Starts as all zeroes, but for `side`. */
struct braces {
	enum side side; /* whose specifications to take */
	bool are_present;
	struct string_pool words;
};

/* Stands in for selection_take_operands(). `braces` must outlive the selection. */
MUST_CHECK struct error *braces_take_operands(struct braces *braces, struct selection *selection,
					      const struct command_line *line);
void braces_deinit(struct braces *braces);
