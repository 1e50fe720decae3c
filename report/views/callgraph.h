// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Tables that look at whole stacks: each row's total, and for a call graph its callers and callees.
 * However often a stack passes through a row or a call, its samples count there once.
 */
#pragma once

#include "report/views/report_table.h"

/* The view is VIEW_INCLUSIVE or VIEW_CALLGRAPH, and has no column keys, lines or addresses. */
MUST_CHECK struct error *callgraph_build(struct report_table *table, struct dataset *data,
					 const struct view *view);
