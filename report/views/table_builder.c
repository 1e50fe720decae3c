// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/table_builder.h"

#include "report/views/order.h"
#include "report/views/ranks.h"

#define NO_PARENT UINT32_MAX

struct count_list {
	const struct profile_count *const *items;
	size_t count;
};

static struct sample_class class_of(const struct report_table *table, const uint32_t *values)
{
	struct sample_class class = { .values[KEY_EVENT] = values[KEY_EVENT] };
	FOR_EACH(key, &table->view.column_keys)
		class.values[*key] = values[*key];
	return class;
}

/* The classes of an event lie together. Both arguments start with values that go by key. */
static int compare_classes(const void *left, const void *right, void *context)
{
	const struct report_table *table = context;
	const uint32_t *a = left;
	const uint32_t *b = right;

	int order = COMPARE(a[KEY_EVENT], b[KEY_EVENT]);
	FOR_EACH(key, &table->view.column_keys)
		order = order ? order : COMPARE(a[*key], b[*key]);
	return order;
}

size_t report_table_find_class(const struct report_table *table, const uint32_t *values)
{
	size_t low = 0;

	for (size_t high = table->classes.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (compare_classes(values, &table->classes.items[middle], (void *)table) < 0)
			high = middle;
		else
			low = middle;
	}
	return low;
}

static struct error *add_column_classes(struct report_table *table, struct dataset *data)
{
	struct key_list keys = table->view.column_keys;
	CLEANUP(tuples_deinit) struct tuples seen;

	key_list_add(&keys, KEY_EVENT);
	tuples_init(&seen, &keys);
	FOR_EACH(count, &data->counts) {
		uint32_t values[KEY_KINDS];
		uint32_t id;
		TRY(key_values(data, &keys, &(*count)->site, values));
		TRY(tuples_intern(&seen, 0, values, &id));
		if (id == table->classes.count)
			TRY(vector_push(&table->classes, class_of(table, values)));
	}
	qsort_r(table->classes.items, table->classes.count, sizeof(struct sample_class),
		compare_classes, table);
	return NULL;
}

static struct error *find_classes(struct report_table *table, struct dataset *data)
{
	TRY(vector_reserve(&table->classes, 1));
	if (table->view.column_keys.count)
		return add_column_classes(table, data);

	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (data->event_is_selected[event])
			TRY(vector_push(&table->classes,
					(struct sample_class){ .values[KEY_EVENT] = event }));
	}
	return NULL;
}

/* Adds the row of a tuple, unless it is there. */
static struct error *add_row(struct report_table *table, uint32_t index, size_t depth)
{
	if (index < table->rows.count)
		return NULL;

	struct row row = { .parent = tuples_tag(&table->row_keys, index),
			   .depth = (uint16_t)depth };
	return vector_push(&table->rows, row);
}

struct error *report_table_begin(struct report_table *table, struct dataset *data,
				 const struct view *view)
{
	struct key_list keys = { 0 };
	uint32_t root;

	table->data = data;
	table->names = &data->names;
	table->view = *view;
	TRY(find_classes(table, data));

	view_list_keys(view, &keys);
	if (key_list_has(&keys, KEY_FUNCTION))
		key_list_add(&keys, KEY_SYMBOL);
	tuples_init(&table->row_keys, &keys);
	TRY(tuples_append(&table->row_keys, NO_PARENT, (uint32_t[KEY_KINDS]){ 0 }, &root));
	return add_row(table, root, 0);
}

struct error *report_table_intern(struct report_table *table, const uint32_t *values, uint32_t *row)
{
	uint32_t known[KEY_KINDS] = { 0 };

	*row = 0;
	for (size_t level = 0; level < table->view.depth; level++) {
		const struct key_list *keys = &table->view.levels[level];
		FOR_EACH(own, keys)
			known[*own] = values[*own];
		if (key_list_has(keys, KEY_FUNCTION) && !key_list_has(keys, KEY_SYMBOL))
			known[KEY_SYMBOL] = values[KEY_FUNCTION];
		TRY(tuples_intern(&table->row_keys, *row, known, row));
		TRY(add_row(table, *row, level + 1));
	}
	return NULL;
}

struct error *report_table_append(struct report_table *table, const uint32_t *values, uint32_t *row)
{
	TRY(tuples_append(&table->row_keys, 0, values, row));
	return add_row(table, *row, 1);
}

struct error *report_table_add_weight(struct report_table *table, uint32_t row, size_t class,
				      struct weight weight)
{
	/* With the parent first, cells come in the order of their rows, and need no sorting. */
	if (row)
		TRY(report_table_add_weight(table, tuples_tag(&table->row_keys, row), class,
					    weight));
	return weight_matrix_add(&table->weights, row, class, weight);
}

static bool is_shown(const struct report_table *table, const struct row *row)
{
	const struct dataset *data = table->data;

	if (row_is_detail(table, row))
		return table->rows.items[row->parent].is_shown;
	if (!row->depth ||
	    !report_table_reaches_threshold(table, row->totals, report_table_root(table)->weights))
		return false;
	if (data->selection->scope != SCOPE_ROWS || row->depth < table->view.depth)
		return true;
	return selection_matches_function(
		data->selection, names_function(&data->names, row_value(table, row, KEY_SYMBOL)));
}

/* Finds a row's source line. Debug data is slow to read, so this is done only for shown rows. */
static struct error *locate(struct report_table *table, struct row *row)
{
	const struct view *view = &table->view;

	if (view->extras.sources && row_is_detail(table, row))
		return names_resolve_line(table->names, row_value(table, row, KEY_ADDRESS),
					  &row->line);
	if ((view->extras.sources || sort_order_has(&view->order, SORT_DEBUG)) &&
	    row_has_function(table, row))
		return names_locate(table->names, row_value(table, row, KEY_SYMBOL));
	return NULL;
}

struct error *report_table_arrange(struct report_table *table)
{
	TRY(weight_matrix_finish(&table->weights));
	TRY(weight_matrix_finish(&table->totals));
	FOR_EACH(row, &table->rows) {
		uint32_t index = row_index(table, row);
		row->weights = weight_matrix_row(&table->weights, index);
		row->totals = table->view.kind == VIEW_FLAT
				      ? row->weights
				      : weight_matrix_row(&table->totals, index);
		row->is_shown = is_shown(table, row);
		if (row->is_shown)
			TRY(locate(table, row));
	}
	return order_rows(table);
}

/*
 * A large profile does not fit the CPU's cache. This asks for later counts and their leaves. Unless
 * it is inlined, gcc finds that it has no effect, and removes the calls.
 */
static inline __attribute__((always_inline)) void
prefetch_counts(const struct dataset *data, struct count_list counts, size_t position)
{
	static const size_t distance = 16;

	if (position + 2 * distance >= counts.count)
		return;
	__builtin_prefetch(counts.items[position + 2 * distance]);
	__builtin_prefetch(
		&data->profile.nodes.items[counts.items[position + distance]->site.node]);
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

static struct error *add_counts(struct report_table *table, struct dataset *data,
				const struct key_list *keys, struct count_list counts)
{
	for (size_t i = 0; i < counts.count; i++) {
		prefetch_counts(data, counts, i);
		TRY(add_count(table, data, keys, counts.items[i]));
	}
	return NULL;
}

/* Thousands of threads make a very large table. This way, few of its rows are in use at a time. */
static struct error *add_by_task(struct report_table *table, struct dataset *data,
				 const struct key_list *keys)
{
	size_t count = data->counts.count;
	AUTO_FREE uint32_t *order = ranks_identity(count);
	AUTO_FREE task_id *tasks = calloc(count + 1, sizeof(*tasks));
	AUTO_VECTOR VECTOR(const struct profile_count *) sorted = { 0 };
	TRY_ALLOC(order && tasks);

	for (size_t i = 0; i < count; i++)
		tasks[i] = data->counts.items[i]->site.task;
	TRY(ranks_sort(order, count, tasks, data->profile.tasks.count));
	TRY(vector_reserve(&sorted, count));
	for (size_t i = 0; i < count; i++)
		sorted.items[i] = data->counts.items[order[i]];
	return add_counts(table, data, keys, (struct count_list){ sorted.items, count });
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
				     const struct key_list *keys, struct count_list counts)
{
	AUTO_VECTOR VECTOR(struct profile_count) sums = { 0 };

	for (size_t i = 0; i < counts.count; i++) {
		const struct profile_count *count = counts.items[i];
		prefetch_counts(data, counts, i);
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
	struct count_list counts = { data->counts.items, data->counts.count };
	if (is_grouped_by_function(&keys))
		TRY(add_by_function(table, data, &keys, counts));
	else if (key_list_has(&keys, KEY_TID) || key_list_has(&keys, KEY_PID))
		TRY(add_by_task(table, data, &keys));
	else
		TRY(add_counts(table, data, &keys, counts));
	return report_table_arrange(table);
}
