// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/weights.h"

static int compare_classes(const void *left, const void *right)
{
	const struct class_weight *a = left;
	const struct class_weight *b = right;
	return COMPARE(a->class, b->class);
}

struct weight weight_in_class(struct weight_list list, size_t class)
{
	const struct class_weight key = { .class = class };
	const struct class_weight *found =
		list.count ? bsearch(&key, list.items, list.count, sizeof(key), compare_classes)
			   : NULL;
	return found ? found->weight : (struct weight){ 0 };
}

void weight_matrix_deinit(struct weight_matrix *matrix)
{
	table_deinit(&matrix->cells);
	vector_deinit(&matrix->last_used);
	vector_deinit(&matrix->sorted);
	vector_deinit(&matrix->row_starts);
}

/* Most reports have one class. Remembering each row's last cell spares them all hashing. */
struct error *weight_matrix_add(struct weight_matrix *matrix, uint32_t row, size_t class,
				struct weight weight)
{
	while (matrix->last_used.count <= row)
		TRY(vector_push(&matrix->last_used, 0));

	uint32_t *last = &matrix->last_used.items[row];
	const struct matrix_cell empty = { .position = { row, (uint32_t) class } };
	if (!*last) {
		TRY_ALLOC(table_append(&matrix->cells, &empty));
		*last = matrix->cells.count;
	} else if (matrix->cells.items[*last - 1].position.class != class) {
		const struct matrix_cell *cell = table_intern(&matrix->cells, &empty.position);
		TRY_ALLOC(cell);
		*last = table_index(&matrix->cells, cell) + 1;
	}
	weight_add(&matrix->cells.items[*last - 1].weight, weight);
	return NULL;
}

/* A counting sort by row. Each row's position starts at its end, and moves down as it is filled. */
struct error *weight_matrix_finish(struct weight_matrix *matrix)
{
	size_t rows = matrix->last_used.count;
	for (size_t row = 0; row <= rows; row++)
		TRY(vector_push(&matrix->row_starts, 0));
	TRY(vector_reserve(&matrix->sorted, matrix->cells.count));
	matrix->sorted.count = matrix->cells.count;

	uint32_t *starts = matrix->row_starts.items;
	FOR_EACH(cell, &matrix->cells)
		starts[cell->position.row]++;
	for (size_t row = 1; row <= rows; row++)
		starts[row] += starts[row - 1];
	FOR_EACH(cell, &matrix->cells)
		matrix->sorted.items[--starts[cell->position.row]] =
			(struct class_weight){ cell->position.class, cell->weight };

	for (uint32_t row = 0; row < rows; row++) {
		struct weight_list list = weight_matrix_row(matrix, row);
		if (list.count > 1)
			qsort(list.items, list.count, sizeof(*list.items), compare_classes);
	}
	table_deinit(&matrix->cells);
	vector_deinit(&matrix->last_used);
	return NULL;
}

struct weight_list weight_matrix_row(const struct weight_matrix *matrix, uint32_t row)
{
	if ((size_t)row + 1 >= matrix->row_starts.count)
		return (struct weight_list){ 0 };

	const uint32_t *start = &matrix->row_starts.items[row];
	return (struct weight_list){ &matrix->sorted.items[start[0]], start[1] - start[0] };
}
