// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/table_builder.h"

#include "report/views/order.h"

#define NO_PARENT UINT32_MAX

static struct sample_class class_of(const struct report_table *table, const uint32_t *values)
{
	struct sample_class class = { .values[KEY_EVENT] = values[KEY_EVENT] };
	FOR_EACH(key, &table->view.column_keys)
		class.values[*key] = values[*key];
	return class;
}

/* KEY_EVENT is the first key, so the classes of an event lie together. */
static int compare_classes(const void *left, const void *right)
{
	const struct sample_class *a = left;
	const struct sample_class *b = right;

	int order = 0;
	for (size_t key = 0; !order && key < KEY_KINDS; key++)
		order = COMPARE(a->values[key], b->values[key]);
	return order;
}

size_t report_table_find_class(const struct report_table *table, const uint32_t *values)
{
	struct sample_class class = class_of(table, values);
	const struct sample_class *found = bsearch(
		&class, table->classes.items, table->classes.count, sizeof(class), compare_classes);
	return (size_t)(found - table->classes.items);
}

static struct error *find_classes(struct report_table *table, struct dataset *data)
{
	AUTO_TABLE SET(struct sample_class) classes = { 0 };

	if (table->view.column_keys.count) {
		FOR_EACH(count, &data->counts) {
			struct sample_class class = { 0 };
			TRY(key_values(data, &table->view.column_keys, &(*count)->site,
				       class.values));
			TRY_ALLOC(table_intern(&classes, &class));
		}
	} else {
		for (event_id event = 1; event < data->profile.events.count; event++) {
			struct sample_class class = { .values[KEY_EVENT] = event };
			if (data->event_is_selected[event])
				TRY_ALLOC(table_intern(&classes, &class));
		}
	}
	FOR_EACH(class, &classes)
		TRY(vector_push(&table->classes, *class));
	vector_sort(&table->classes, compare_classes);
	return NULL;
}

static struct error *find_row(struct report_table *table, const struct row_key *key, size_t depth,
			      uint32_t *index)
{
	struct row *row = table_intern(&table->rows, key);
	TRY_ALLOC(row);
	*index = table_index(&table->rows, row);
	row->depth = (uint32_t)depth;
	return NULL;
}

struct error *report_table_begin(struct report_table *table, struct dataset *data,
				 const struct view *view)
{
	table->data = data;
	table->names = &data->names;
	table->view = *view;
	TRY(find_classes(table, data));

	uint32_t root;
	return find_row(table, &(struct row_key){ .parent = NO_PARENT }, 0, &root);
}

struct error *report_table_intern(struct report_table *table, const uint32_t *values, uint32_t *row)
{
	struct row_key key = { 0 };

	for (size_t level = 0; level < table->view.depth; level++) {
		const struct key_list *keys = &table->view.levels[level];
		FOR_EACH(own, keys)
			key.values[*own] = values[*own];
		if (key_list_has(keys, KEY_FUNCTION) && !key_list_has(keys, KEY_SYMBOL))
			key.values[KEY_SYMBOL] = values[KEY_FUNCTION];
		uint32_t found;
		TRY(find_row(table, &key, level + 1, &found));
		key.parent = found;
	}
	*row = key.parent;
	return NULL;
}

struct error *report_table_add_weight(struct report_table *table, uint32_t row, size_t class,
				      struct weight weight)
{
	for (; row != NO_PARENT; row = table->rows.items[row].key.parent)
		TRY(weight_matrix_add(&table->weights, row, class, weight));
	return NULL;
}

static bool is_shown(const struct report_table *table, const struct row *row)
{
	const struct dataset *data = table->data;

	if (row_is_detail(table, row))
		return is_shown(table, &table->rows.items[row->key.parent]);
	if (!row->depth ||
	    !report_table_reaches_threshold(table, row->totals, report_table_root(table)->weights))
		return false;
	if (data->selection->scope != SCOPE_ROWS || row->depth < table->view.depth)
		return true;
	return selection_matches_function(
		data->selection, names_function(&data->names, row->key.values[KEY_SYMBOL]));
}

/* Finds a row's source line. Debug data is slow to read, so this is done only for shown rows. */
static struct error *locate(struct report_table *table, struct row *row)
{
	const struct view *view = &table->view;

	if (view->extras.sources && row_is_detail(table, row))
		return names_resolve_line(table->names, row->key.values[KEY_ADDRESS], &row->line);
	if ((view->extras.sources || sort_order_has(&view->order, SORT_DEBUG)) &&
	    row_has_function(table, row))
		return names_locate(table->names, row->key.values[KEY_SYMBOL]);
	return NULL;
}

struct error *report_table_arrange(struct report_table *table)
{
	TRY(weight_matrix_finish(&table->weights));
	TRY(weight_matrix_finish(&table->totals));
	TRY(vector_reserve(&table->order, table->rows.count));
	FOR_EACH(row, &table->rows) {
		uint32_t index = table_index(&table->rows, row);
		row->weights = weight_matrix_row(&table->weights, index);
		row->totals = table->view.kind == VIEW_FLAT
				      ? row->weights
				      : weight_matrix_row(&table->totals, index);
		if (!is_shown(table, row))
			continue;
		TRY(locate(table, row));
		table->order.items[table->order.count++] = row;
	}
	qsort_r(table->order.items, table->order.count, sizeof(const struct row *),
		order_compare_rows, table);

	FOR_EACH(child, &table->order) {
		struct row *parent = &table->rows.items[(*child)->key.parent];
		if (!parent->children.count++)
			parent->children.items = child;
	}
	return NULL;
}

static struct error *add_count(struct report_table *table, struct dataset *data,
			       const struct key_list *keys, const struct profile_count *count)
{
	uint32_t values[KEY_KINDS];
	uint32_t row;

	TRY(key_values(data, keys, &count->site, values));
	TRY(report_table_intern(table, values, &row));
	return report_table_add_weight(table, row, report_table_find_class(table, values),
				       count->weight);
}

/* Whether all samples of one function and event share a row, as in the list of functions. */
static bool is_grouped_by_function(const struct key_list *keys)
{
	FOR_EACH(key, keys) {
		if (*key != KEY_IMAGE && *key != KEY_SYMBOL && *key != KEY_EVENT)
			return false;
	}
	return key_list_has(keys, KEY_SYMBOL);
}

/* There are far fewer functions than counts, and a row is expensive to find. */
static struct error *add_by_function(struct report_table *table, struct dataset *data,
				     const struct key_list *keys)
{
	AUTO_VECTOR VECTOR(struct profile_count) sums = { 0 };

	FOR_EACH(each, &data->counts) {
		const struct profile_count *count = *each;
		function_id function;
		TRY(names_resolve(&data->names, data->profile.nodes.items[count->site.node].frame,
				  &function));
		while (sums.count <= function)
			TRY(vector_push(&sums, (struct profile_count){ 0 }));

		struct profile_count *sum = &sums.items[function];
		if (!sum->site.event)
			sum->site = count->site;
		if (sum->site.event == count->site.event)
			weight_add(&sum->weight, count->weight);
		else
			TRY(add_count(table, data, keys, count));
	}
	FOR_EACH(sum, &sums) {
		if (sum->site.event)
			TRY(add_count(table, data, keys, sum));
	}
	return NULL;
}

struct error *report_table_build(struct report_table *table, struct dataset *data,
				 const struct view *view)
{
	TRY(report_table_begin(table, data, view));

	struct key_list keys = view->column_keys;
	view_list_keys(view, &keys);
	if (is_grouped_by_function(&keys)) {
		TRY(add_by_function(table, data, &keys));
	} else {
		FOR_EACH(count, &data->counts)
			TRY(add_count(table, data, &keys, *count));
	}
	return report_table_arrange(table);
}
