// SPDX-License-Identifier: GPL-3.0-or-later
/* Fills a report table from a dataset. */
#pragma once

#include "report/views/sheet.h"

/* Builds a flat view. For the others, see callgraph.h. */
MUST_CHECK struct error *sheet_build(struct sheet *sheet, struct dataset *data,
				     const struct view *view);

/* The steps of building: begin, add rows and their weights, and arrange. */

MUST_CHECK struct error *sheet_begin(struct sheet *sheet, struct dataset *data,
				     const struct view *view);

/* `values` is by key. Finds or adds the row of the deepest level, and those above it. */
MUST_CHECK struct error *sheet_place(struct sheet *sheet, const uint32_t *values, uint32_t *row);
size_t sheet_find_class(const struct sheet *sheet, const uint32_t *values);

/* Adds to a row and to those above it. */
MUST_CHECK struct error *sheet_add_weight(struct sheet *sheet, uint32_t row, size_t class,
					  struct weight weight);

MUST_CHECK struct error *sheet_arrange(struct sheet *sheet);
