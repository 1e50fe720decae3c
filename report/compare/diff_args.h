// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Splits a command line at the braces of "{ A } { B }". A brace may be a word of its own, touch
 * its neighbour as in "{-x}", or share a quoted word with all that it encloses. Braces in the
 * argument of an option, as in "-i '{lambda}'", are left alone as long as they balance.
 */
#pragma once

#include <popt.h>

#include "libbase/string_pool.h"
#include "libbase/vector.h"
#include "report/compare/side.h"

struct arg_group {
	VECTOR(const char *) options; /* an argv: the command's name, and then options only */
	VECTOR(const char *) operands;
};

/* Starts as all zeroes. */
struct diff_args {
	bool has_braces; /* if false, ignore the other members */
	struct arg_group outside;
	struct arg_group inside[SIDES];
	struct string_pool words;
};

/* `table` says which options take an argument. */
MUST_CHECK struct error *diff_args_split(struct diff_args *args, const struct poptOption *table,
					 int argc, const char **argv);
void diff_args_deinit(struct diff_args *args);

/* The option of `table` or its included tables whose `val` is `key`, or NULL. */
const struct poptOption *option_with_key(const struct poptOption *table, int key);
