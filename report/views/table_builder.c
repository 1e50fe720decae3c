// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/table_builder.h"

#include "report/views/order.h"

#define NO_PARENT UINT32_MAX

static struct sample_class class_of(const struct sheet *sheet, const uint32_t *values)
{
	struct sample_class class = { .values[KEY_EVENT] = values[KEY_EVENT] };
	FOR_EACH(key, &sheet->view.splits)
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

size_t sheet_find_class(const struct sheet *sheet, const uint32_t *values)
{
	struct sample_class class = class_of(sheet, values);
	const struct sample_class *found = bsearch(
		&class, sheet->classes.items, sheet->classes.count, sizeof(class), compare_classes);
	return (size_t)(found - sheet->classes.items);
}

static struct error *find_classes(struct sheet *sheet, struct dataset *data)
{
	AUTO_TABLE SET(struct sample_class) classes = { 0 };

	if (sheet->view.splits.count) {
		FOR_EACH(count, &data->counts) {
			struct sample_class class = { 0 };
			TRY(key_values(data, &sheet->view.splits, &(*count)->site, class.values));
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
		TRY(vector_push(&sheet->classes, *class));
	vector_sort(&sheet->classes, compare_classes);
	return NULL;
}

static struct error *find_row(struct sheet *sheet, const struct row_key *key, size_t depth,
			      uint32_t *index)
{
	struct row *row = table_intern(&sheet->rows, key);
	TRY_ALLOC(row);
	*index = table_index(&sheet->rows, row);
	row->depth = (uint32_t)depth;
	return NULL;
}

struct error *sheet_begin(struct sheet *sheet, struct dataset *data, const struct view *view)
{
	sheet->data = data;
	sheet->names = &data->names;
	sheet->view = *view;
	TRY(find_classes(sheet, data));

	uint32_t root;
	return find_row(sheet, &(struct row_key){ .parent = NO_PARENT }, 0, &root);
}

struct error *sheet_place(struct sheet *sheet, const uint32_t *values, uint32_t *row)
{
	struct row_key key = { 0 };

	for (size_t level = 0; level < sheet->view.depth; level++) {
		FOR_EACH(own, &sheet->view.levels[level])
			key.values[*own] = values[*own];
		uint32_t found;
		TRY(find_row(sheet, &key, level + 1, &found));
		key.parent = found;
	}
	*row = key.parent;
	return NULL;
}

struct error *sheet_add_weight(struct sheet *sheet, uint32_t row, size_t class,
			       struct weight weight)
{
	for (; row != NO_PARENT; row = sheet->rows.items[row].key.parent)
		TRY(weight_matrix_add(&sheet->weights, row, class, weight));
	return NULL;
}

static bool is_shown(const struct sheet *sheet, const struct row *row)
{
	const struct dataset *data = sheet->data;

	if (row_is_detail(sheet, row))
		return is_shown(sheet, &sheet->rows.items[row->key.parent]);
	if (!row->depth || !sheet_reaches_threshold(sheet, row->totals, sheet_root(sheet)->weights))
		return false;
	if (data->selection->scope != SCOPE_ROWS || row->depth < sheet->view.depth)
		return true;
	return selection_matches_function(
		data->selection, names_function(&data->names, row->key.values[KEY_SYMBOL]));
}

/* Debug data is costly, so only rows that are shown come here. */
static struct error *locate(struct sheet *sheet, struct row *row)
{
	const struct view *view = &sheet->view;

	if (view->extras.sources && row_is_detail(sheet, row))
		return names_resolve_line(sheet->names, row->key.values[KEY_ADDRESS], &row->line);
	if ((view->extras.sources || sort_order_has(&view->order, SORT_DEBUG)) &&
	    row_has_key(sheet, row, KEY_SYMBOL))
		return names_locate(sheet->names, row->key.values[KEY_SYMBOL]);
	return NULL;
}

struct error *sheet_arrange(struct sheet *sheet)
{
	TRY(weight_matrix_finish(&sheet->weights));
	TRY(weight_matrix_finish(&sheet->totals));
	TRY(vector_reserve(&sheet->order, sheet->rows.count));
	FOR_EACH(row, &sheet->rows) {
		uint32_t index = table_index(&sheet->rows, row);
		row->weights = weight_matrix_row(&sheet->weights, index);
		row->totals = sheet->view.kind == VIEW_FLAT
				      ? row->weights
				      : weight_matrix_row(&sheet->totals, index);
		if (!is_shown(sheet, row))
			continue;
		TRY(locate(sheet, row));
		sheet->order.items[sheet->order.count++] = row;
	}
	qsort_r(sheet->order.items, sheet->order.count, sizeof(const struct row *),
		order_compare_rows, sheet);

	FOR_EACH(child, &sheet->order) {
		struct row *parent = &sheet->rows.items[(*child)->key.parent];
		if (!parent->children.count++)
			parent->children.items = child;
	}
	return NULL;
}

static struct error *add_count(struct sheet *sheet, struct dataset *data,
			       const struct key_list *keys, const struct profile_count *count)
{
	uint32_t values[KEY_KINDS];
	uint32_t row;

	TRY(key_values(data, keys, &count->site, values));
	TRY(sheet_place(sheet, values, &row));
	return sheet_add_weight(sheet, row, sheet_find_class(sheet, values), count->weight);
}

/* Whether all samples of one function and event share a row, as in the list of functions. */
static bool goes_by_function(const struct key_list *keys)
{
	FOR_EACH(key, keys) {
		if (*key != KEY_IMAGE && *key != KEY_SYMBOL && *key != KEY_EVENT)
			return false;
	}
	return key_list_has(keys, KEY_SYMBOL);
}

/* There are far fewer functions than counts, and a row is dear to find. */
static struct error *add_by_function(struct sheet *sheet, struct dataset *data,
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
			TRY(add_count(sheet, data, keys, count));
	}
	FOR_EACH(sum, &sums) {
		if (sum->site.event)
			TRY(add_count(sheet, data, keys, sum));
	}
	return NULL;
}

struct error *sheet_build(struct sheet *sheet, struct dataset *data, const struct view *view)
{
	TRY(sheet_begin(sheet, data, view));

	struct key_list keys = view->splits;
	view_list_keys(view, &keys);
	if (goes_by_function(&keys)) {
		TRY(add_by_function(sheet, data, &keys));
	} else {
		FOR_EACH(count, &data->counts)
			TRY(add_count(sheet, data, &keys, *count));
	}
	return sheet_arrange(sheet);
}
