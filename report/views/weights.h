// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A sparse matrix of weights, with a row for each row or call edge of a report, and a column for
 * each class. A session split by thread has thousands of classes, and most functions ran in few of
 * them, so only the cells that were added to take memory.
 */
#pragma once

#include "report/data/weight.h"

struct class_weight {
	uint32_t row;
	uint32_t class;
	struct weight weight;
};

/* One row of a matrix, in the order of its classes. A class that is not listed weighs nothing. */
struct weight_list {
	struct class_weight *items;
	size_t count;
};

struct weight weight_in_class(struct weight_list list, size_t class);

/* How a struct class_weight begins. */
struct matrix_position {
	uint32_t row;
	uint32_t class;
};

/* Starts as all zeroes. Add to it, call weight_matrix_finish(), and then read its rows. */
struct weight_matrix {
	/* While adding. */
	TABLE(struct matrix_position, struct class_weight) cells;
	VECTOR(uint32_t) last_used; /* by row: a cell's index plus one, or 0 if the row has none */

	/* Once finished. */
	struct class_weight *sorted;
	VECTOR(uint32_t) row_starts; /* in `sorted`, followed by its end */
};

void weight_matrix_deinit(struct weight_matrix *matrix);

MUST_CHECK struct error *weight_matrix_add(struct weight_matrix *matrix, uint32_t row, size_t class,
					   struct weight weight);
MUST_CHECK struct error *weight_matrix_finish(struct weight_matrix *matrix);

/* The list lasts as long as the matrix. It is empty for a row that was never added to. */
struct weight_list weight_matrix_row(const struct weight_matrix *matrix, uint32_t row);
