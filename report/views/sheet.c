// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/sheet.h"

#define NO_PARENT UINT32_MAX

void view_add_level(struct view *view, enum key key)
{
	key_list_add(&view->levels[view->depth++], key);
}

/* The classes are in the order of the events, whose ids start at 1. */
static size_t class_of(const struct profile_site *site)
{
	return site->event - 1;
}

static struct error *find_row(struct sheet *sheet, const struct row_key *key, size_t depth,
			      uint32_t *index)
{
	uint32_t known = sheet->rows.count;
	struct row *row = table_intern(&sheet->rows, key);
	TRY_ALLOC(row);
	*index = table_index(&sheet->rows, row);
	if (*index < known)
		return NULL;

	row->depth = (uint32_t)depth;
	for (size_t i = 0; i < sheet->classes.count; i++)
		TRY(vector_push(&sheet->weights, (struct weight){ 0 }));
	return NULL;
}

static struct weight *weights_of(const struct sheet *sheet, uint32_t row)
{
	return &sheet->weights.items[row * sheet->classes.count];
}

static struct error *add_count(struct sheet *sheet, struct dataset *data,
			       const struct profile_count *count)
{
	size_t class = class_of(&count->site);
	weight_add(&weights_of(sheet, 0)[class], count->weight);

	struct row_key key = { 0 };
	for (size_t level = 0; level < sheet->view.depth; level++) {
		const struct key_list *keys = &sheet->view.levels[level];
		for (size_t i = 0; i < keys->count; i++)
			TRY(key_value(data, keys->items[i], &count->site,
				      &key.values[keys->items[i]]));

		uint32_t row;
		TRY(find_row(sheet, &key, level + 1, &row));
		weight_add(&weights_of(sheet, row)[class], count->weight);
		key.parent = row;
	}
	return NULL;
}

static int compare_cells(struct cell a, struct cell b)
{
	return a.label && b.label ? strcmp(a.label, b.label) : COMPARE(a.number, b.number);
}

/* Brings siblings together, the heaviest first. Ties go by name, so that the order is repeatable.
 */
static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sheet *sheet = context;
	const struct row *a = *(const struct row *const *)left;
	const struct row *b = *(const struct row *const *)right;

	int order = COMPARE(a->key.parent, b->key.parent);
	for (size_t i = 0; !order && i < sheet->classes.count; i++)
		order = weight_compare(b->weights[i], a->weights[i]);

	const struct key_list *keys = &sheet->view.levels[a->depth - 1];
	for (size_t i = 0; !order && i < keys->count; i++) {
		enum key key = keys->items[i];
		if (a->key.values[key] != b->key.values[key])
			order = compare_cells(row_cell(sheet, a, key), row_cell(sheet, b, key));
	}
	return order ? order : COMPARE(a, b);
}

static bool reaches_threshold(const struct sheet *sheet, const struct row *row)
{
	for (size_t i = 0; i < sheet->classes.count; i++) {
		if (weight_percent(row->weights[i], sheet_root(sheet)->weights[i]) >=
		    sheet->view.threshold)
			return true;
	}
	return false;
}

static struct error *arrange_rows(struct sheet *sheet)
{
	TRY(vector_reserve(&sheet->order, sheet->rows.count));
	FOR_EACH(row, &sheet->rows) {
		row->weights = weights_of(sheet, table_index(&sheet->rows, row));
		if (row->depth && reaches_threshold(sheet, row))
			sheet->order.items[sheet->order.count++] = row;
	}
	qsort_r(sheet->order.items, sheet->order.count, sizeof(const struct row *), compare_rows,
		sheet);

	FOR_EACH(child, &sheet->order) {
		struct row *parent = &sheet->rows.items[(*child)->key.parent];
		if (!parent->children.count++)
			parent->children.items = child;
	}
	return NULL;
}

struct error *sheet_build(struct sheet *sheet, struct dataset *data, const struct view *view)
{
	sheet->data = data;
	sheet->view = *view;
	for (event_id event = 1; event < data->profile.events.count; event++)
		TRY(vector_push(&sheet->classes, (struct sample_class){ .event = event }));

	uint32_t root;
	TRY(vector_reserve(&sheet->weights, sheet->classes.count));
	TRY(find_row(sheet, &(struct row_key){ .parent = NO_PARENT }, 0, &root));
	FOR_EACH(count, &data->counts)
		TRY(add_count(sheet, data, *count));
	return arrange_rows(sheet);
}

void sheet_deinit(struct sheet *sheet)
{
	vector_deinit(&sheet->order);
	vector_deinit(&sheet->weights);
	table_deinit(&sheet->rows);
	vector_deinit(&sheet->classes);
}

struct key_list sheet_keys(const struct sheet *sheet)
{
	struct key_list all = { 0 };
	for (size_t level = 0; level < sheet->view.depth; level++) {
		for (size_t i = 0; i < sheet->view.levels[level].count; i++)
			key_list_add(&all, sheet->view.levels[level].items[i]);
	}
	return all;
}

bool row_has_leaves(const struct sheet *sheet, const struct row *row)
{
	FOR_EACH(child, &row->children) {
		if (row_has_leaves(sheet, *child))
			return true;
	}
	return row->depth == sheet->view.depth;
}
