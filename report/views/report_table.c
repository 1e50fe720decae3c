// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/report_table.h"

static event_id first_event(const struct report_table *table, struct weight_list list)
{
	return list.count ? table->classes.items[list.items->class].values[KEY_EVENT] : UINT32_MAX;
}

/* Takes the classes of `event` off the front of the list, and returns their sum. */
static struct weight take_event(const struct report_table *table, struct weight_list *list,
				event_id event)
{
	struct weight sum = { 0 };
	for (; first_event(table, *list) == event; list->items++, list->count--)
		weight_add(&sum, list->items->weight);
	return sum;
}

int report_table_compare_weights(const struct report_table *table, struct weight_list a,
				 struct weight_list b)
{
	int order = 0;

	while (!order && (a.count || b.count)) {
		event_id event = MIN(first_event(table, a), first_event(table, b));
		order = weight_compare(take_event(table, &b, event), take_event(table, &a, event));
	}
	return order;
}

int report_table_compare_names(const struct report_table *table, const struct row *a,
			       const struct row *b)
{
	const struct key_list *keys = &table->view.levels[a->depth - 1];
	int order = 0;

	for (size_t i = 0; !order && i < keys->count; i++) {
		enum key key = keys->items[i];
		if (a->key.values[key] != b->key.values[key])
			order = key_compare(table->data, key, a->key.values[key],
					    b->key.values[key]);
	}
	return order ? order : COMPARE(a, b);
}

bool report_table_reaches_threshold(const struct report_table *table, struct weight_list part,
				    struct weight_list whole)
{
	if (table->view.threshold <= 0)
		return true;
	FOR_EACH(each, &part) {
		if (weight_percent(each->weight, weight_in_class(whole, each->class)) >=
		    table->view.threshold)
			return true;
	}
	return false;
}

void report_table_deinit(struct report_table *table)
{
	weight_matrix_deinit(&table->edge_weights);
	vector_deinit(&table->call_edges);
	vector_deinit(&table->order);
	weight_matrix_deinit(&table->totals);
	weight_matrix_deinit(&table->weights);
	table_deinit(&table->rows);
	vector_deinit(&table->classes);
}

bool row_has_leaves(const struct report_table *table, const struct row *row)
{
	FOR_EACH(child, &row->children) {
		if (row_has_leaves(table, *child))
			return true;
	}
	return row->depth == table->view.depth;
}
