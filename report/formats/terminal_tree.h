// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The call tree on a terminal, where the names need most of the width:
 *
 *	  total    self  function
 *	100.00%          _start > __libc_start_main > main
 *	 80.00%  10.00%  |-sort
 *	 70.00%  70.00%  | > compare
 *	 20.00%  20.00%  `-shuffle
 *
 * Only a fork indents. A function's only callee follows it after ">", and shares its row if neither
 * has samples of its own. An inverted tree leads to callers, with "<".
 */
#pragma once

#include "report/formats/formats.h"
#include "report/formats/terminal.h"

/* The threshold, in percent, if the user gives none. */
#define TERMINAL_TREE_THRESHOLD 0.5

MUST_CHECK struct error *put_terminal_tree(const struct document *document,
					   const struct terminal *terminal, struct output *output);
