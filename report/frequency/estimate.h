// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Estimates how often each basic block of a function ran, from samples alone.
 *
 * Samples measure time, so a block that is long, divides or loads gets more of them than it has
 * runs, and a short one may get none. Each block's samples are therefore divided by the cost of its
 * instructions, and the results are fitted to the control flow graph, in which a block is left as
 * often as it is entered.
 */
#pragma once

#include "report/frequency/blocks.h"
#include "report/frequency/flow.h"

/*
 * Sets each block's frequency, and *entries to that of calls to the function. The unit is the
 * samples that one simple instruction would get if it ran that often. `graph` is overwritten.
 */
MUST_CHECK struct error *frequency_estimate(struct blocks *blocks, struct flow_graph *graph,
					    double *entries);
