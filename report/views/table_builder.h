// SPDX-License-Identifier: GPL-3.0-or-later
/* Fills a report table from a dataset. */
#pragma once

#include "report/views/report_table.h"

/* Builds a flat view. For the others, see callgraph.h. */
MUST_CHECK struct error *report_table_build(struct report_table *table, struct dataset *data,
					    const struct view *view);

/* The steps of building: begin, add rows and their weights, and arrange. */

MUST_CHECK struct error *report_table_begin(struct report_table *table, struct dataset *data,
					    const struct view *view);

/* `values` is by key. Finds or adds the row of the deepest level, and those above it. */
MUST_CHECK struct error *report_table_intern(struct report_table *table, const uint32_t *values,
					     uint32_t *row);

/* The same without a search, for a view with one level and a row that is known to be new. */
MUST_CHECK struct error *report_table_append(struct report_table *table, const uint32_t *values,
					     uint32_t *row);
size_t report_table_find_class(const struct report_table *table, const uint32_t *values);

/* Adds to a row and to those above it. */
MUST_CHECK struct error *report_table_add_weight(struct report_table *table, uint32_t row,
						 size_t class, struct weight weight);

MUST_CHECK struct error *report_table_arrange(struct report_table *table);
