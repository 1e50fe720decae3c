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

bool report_table_reaches_threshold(const struct report_table *table, struct weight_list part,
				    struct weight_list total)
{
	if (table->view.threshold <= 0)
		return true;
	FOR_EACH(each, &part) {
		if (weight_percent(each->weight, weight_in_class(total, each->class)) >=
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
	tuples_deinit(&table->row_keys);
	vector_deinit(&table->rows);
	vector_deinit(&table->classes);
}

/* Unless this is inlined, gcc may find that it has no effect, and remove the calls. */
static inline __attribute__((always_inline)) void prefetch_edges(const struct report_table *table,
								 const struct call_edge_list *edges)
{
	FOR_EACH(edge, edges) {
		__builtin_prefetch(edge->other);
		__builtin_prefetch(tuples_item(&table->row_keys, row_index(table, edge->other)));
		__builtin_prefetch(edge->weights.items);
	}
}

/* Each stage reads what the one before it asked for a few calls earlier. */
void row_prefetch_after(const struct report_table *table, const struct row *const *child)
{
	static const ptrdiff_t stage = 4; /* rows */

	if (table->order.items + table->order.count - child <= 3 * stage)
		return;

	const struct row *row = child[3 * stage];
	__builtin_prefetch(row);
	__builtin_prefetch(&row->totals);
	__builtin_prefetch(&row->callees.count);
	__builtin_prefetch(tuples_item(&table->row_keys, row_index(table, row)));

	row = child[2 * stage];
	__builtin_prefetch(row->weights.items);
	__builtin_prefetch(row->totals.items);
	__builtin_prefetch(row->callers.items);
	__builtin_prefetch(row->callees.items);

	prefetch_edges(table, &child[stage]->callers);
	prefetch_edges(table, &child[stage]->callees);
}

bool row_has_leaves(const struct report_table *table, const struct row *row)
{
	FOR_EACH(child, &row->children) {
		if (row_has_leaves(table, *child))
			return true;
	}
	return row->depth == table->view.depth;
}
