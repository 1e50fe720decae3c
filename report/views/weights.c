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
	while (list.count > 1) {
		size_t half = list.count / 2;
		list.items += list.items[half].class <= class ? half : 0;
		list.count -= half;
	}
	return list.count && list.items->class == class ? list.items->weight : (struct weight){ 0 };
}

void weight_matrix_deinit(struct weight_matrix *matrix)
{
	table_deinit(&matrix->cells);
	vector_deinit(&matrix->last_used);
	free(TAKE(matrix->sorted));
	vector_deinit(&matrix->row_starts);
}

/* Most reports have one class. Remembering each row's last cell spares them all hashing. */
struct error *weight_matrix_add(struct weight_matrix *matrix, uint32_t row, size_t class,
				struct weight weight)
{
	while (matrix->last_used.count <= row)
		TRY(vector_push(&matrix->last_used, 0));

	uint32_t *last = &matrix->last_used.items[row];
	if (!*last) {
		const struct class_weight empty = { .row = row, .class = (uint32_t) class };
		TRY_ALLOC(table_append(&matrix->cells, &empty));
		*last = matrix->cells.count;
	} else if (matrix->cells.items[*last - 1].class != class) {
		const struct matrix_position position = { row, (uint32_t) class };
		const struct class_weight *cell = table_intern(&matrix->cells, &position);
		TRY_ALLOC(cell);
		*last = table_index(&matrix->cells, cell) + 1;
	}
	weight_add(&matrix->cells.items[*last - 1].weight, weight);
	return NULL;
}

static bool is_in_row_order(const struct weight_matrix *matrix)
{
	for (uint32_t i = 1; i < matrix->cells.count; i++) {
		if (matrix->cells.items[i].row < matrix->cells.items[i - 1].row)
			return false;
	}
	return true;
}

/*
 * A counting sort by row. Each row's position starts at its end, and moves down as it is filled.
 * Cells that are in order already stay where they are, which saves a copy of them.
 */
struct error *weight_matrix_finish(struct weight_matrix *matrix)
{
	size_t rows = matrix->last_used.count;
	size_t count = matrix->cells.count;
	struct class_weight *cells = matrix->cells.items;

	TRY(vector_push(&matrix->last_used, 0));
	matrix->row_starts.raw = matrix->last_used.raw;
	matrix->last_used.raw = (struct vector){ 0 };
	matrix->sorted = count && is_in_row_order(matrix) ? TAKE(matrix->cells.items)
							  : calloc(count + 1, sizeof(*cells));
	TRY_ALLOC(matrix->sorted);

	uint32_t *starts = memset(matrix->row_starts.items, 0, (rows + 1) * sizeof(*starts));
	for (size_t i = 0; i < count; i++)
		starts[cells[i].row]++;
	for (size_t row = 1; row <= rows; row++)
		starts[row] += starts[row - 1];
	for (size_t i = count; i-- > 0;)
		matrix->sorted[--starts[cells[i].row]] = cells[i];

	for (uint32_t row = 0; row < rows; row++) {
		struct weight_list list = weight_matrix_row(matrix, row);
		if (list.count > 1)
			qsort(list.items, list.count, sizeof(*list.items), compare_classes);
	}
	table_deinit(&matrix->cells);
	return NULL;
}

struct weight_list weight_matrix_row(const struct weight_matrix *matrix, uint32_t row)
{
	if ((size_t)row + 1 >= matrix->row_starts.count)
		return (struct weight_list){ 0 };

	const uint32_t *start = &matrix->row_starts.items[row];
	return (struct weight_list){ &matrix->sorted[start[0]], start[1] - start[0] };
}
