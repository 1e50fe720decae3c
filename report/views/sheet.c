// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/sheet.h"

static event_id first_event(const struct sheet *sheet, struct weight_list list)
{
	return list.count ? sheet->classes.items[list.items->class].values[KEY_EVENT] : UINT32_MAX;
}

/* Takes the classes of `event` off the front of the list, and returns their sum. */
static struct weight take_event(const struct sheet *sheet, struct weight_list *list, event_id event)
{
	struct weight sum = { 0 };
	for (; first_event(sheet, *list) == event; list->items++, list->count--)
		weight_add(&sum, list->items->weight);
	return sum;
}

int sheet_compare_weights(const struct sheet *sheet, struct weight_list a, struct weight_list b)
{
	int order = 0;

	while (!order && (a.count || b.count)) {
		event_id event = MIN(first_event(sheet, a), first_event(sheet, b));
		order = weight_compare(take_event(sheet, &b, event), take_event(sheet, &a, event));
	}
	return order;
}

int sheet_compare_names(const struct sheet *sheet, const struct row *a, const struct row *b)
{
	const struct key_list *keys = &sheet->view.levels[a->depth - 1];
	int order = 0;

	for (size_t i = 0; !order && i < keys->count; i++) {
		enum key key = keys->items[i];
		if (a->key.values[key] != b->key.values[key])
			order = key_compare(sheet->data, key, a->key.values[key],
					    b->key.values[key]);
	}
	return order ? order : COMPARE(a, b);
}

bool sheet_reaches_threshold(const struct sheet *sheet, struct weight_list part,
			     struct weight_list whole)
{
	if (sheet->view.threshold <= 0)
		return true;
	FOR_EACH(each, &part) {
		if (weight_percent(each->weight, weight_in_class(whole, each->class)) >=
		    sheet->view.threshold)
			return true;
	}
	return false;
}

void sheet_deinit(struct sheet *sheet)
{
	weight_matrix_deinit(&sheet->link_weights);
	vector_deinit(&sheet->links);
	vector_deinit(&sheet->order);
	weight_matrix_deinit(&sheet->totals);
	weight_matrix_deinit(&sheet->weights);
	table_deinit(&sheet->rows);
	vector_deinit(&sheet->classes);
}

bool row_has_leaves(const struct sheet *sheet, const struct row *row)
{
	FOR_EACH(child, &row->children) {
		if (row_has_leaves(sheet, *child))
			return true;
	}
	return row->depth == sheet->view.depth;
}
