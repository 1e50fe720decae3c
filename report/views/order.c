// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/order.h"

#include "libbase/text.h"
#include "report/views/ranks.h"

static int compare_samples(const struct report_table *table, const struct row *a,
			   const struct row *b)
{
	int order = 0;
	if (table->view.kind == VIEW_CALLGRAPH)
		order = report_table_compare_weights(table, a->weights, b->weights);
	return order ? order : report_table_compare_weights(table, a->totals, b->totals);
}

static const struct function *function_of(const struct report_table *table, const struct row *row)
{
	if (!row_has_function(table, row))
		return NULL;
	return names_function(table->names, row_value(table, row, KEY_SYMBOL));
}

static uint64_t address_of(const struct report_table *table, const struct row *row)
{
	if (row_has_key(table, row, KEY_ADDRESS))
		return row_cell(table, row, KEY_ADDRESS).number;
	const struct function *function = function_of(table, row);
	return function ? function->key.start.value : 0;
}

static struct line_key line_of(const struct report_table *table, const struct row *row)
{
	const struct source_line *lines = table->names->source_lines.items;

	if (row_has_key(table, row, KEY_LINE))
		return lines[row_value(table, row, KEY_LINE)].key;
	const struct function *function = function_of(table, row);
	return function ? lines[function->source - 1].key : (struct line_key){ 0 };
}

/* By the file as it is shown, then by number. Unknown lines come last. */
static int compare_lines(const struct names *names, struct line_key a, struct line_key b)
{
	if (!a.file || !b.file)
		return COMPARE(!a.file, !b.file);

	const char *file_a = string_pool_text(&names->labels, a.file);
	const char *file_b = string_pool_text(&names->labels, b.file);
	int order = names->style.long_paths
			    ? 0
			    : strcmp(text_base_name(file_a), text_base_name(file_b));
	if (!order)
		order = strcmp(file_a, file_b);
	return order ? order : COMPARE(a.number, b.number);
}

static const char *label_of(const struct report_table *table, const struct row *row, enum key key)
{
	const char *label = row_has_key(table, row, key) ? row_cell(table, row, key).label : NULL;
	return label ? label : "";
}

static const char *function_label_of(const struct report_table *table, const struct row *row)
{
	const struct function *function = function_of(table, row);
	return function ? function->label : "";
}

/* An application is an image too, in a summary. */
static const char *image_of(const struct report_table *table, const struct row *row)
{
	const struct function *function = function_of(table, row);
	if (function)
		return table->names->images[function->key.image].label;
	return label_of(table, row,
			row_has_key(table, row, KEY_IMAGE) ? KEY_IMAGE : KEY_APPLICATION);
}

static int compare_by(const struct report_table *table, enum sort_key key, const struct row *a,
		      const struct row *b)
{
	switch (key) {
	case SORT_VMA:
		return COMPARE(address_of(table, a), address_of(table, b));
	case SORT_SYMBOL:
		return strcmp(function_label_of(table, a), function_label_of(table, b));
	case SORT_DEBUG:
		return compare_lines(table->names, line_of(table, a), line_of(table, b));
	case SORT_IMAGE:
		return strcmp(image_of(table, a), image_of(table, b));
	case SORT_APPLICATION:
		return strcmp(label_of(table, a, KEY_APPLICATION),
			      label_of(table, b, KEY_APPLICATION));
	default:
		return compare_samples(table, a, b);
	}
}

static int compare_by_sort_keys(const void *left, const void *right, void *context)
{
	const struct report_table *table = context;
	const struct row *a = *(const struct row *const *)left;
	const struct row *b = *(const struct row *const *)right;
	const struct sort_order *keys = &table->view.order;
	int order = 0;

	for (size_t i = 0; !order && i < keys->count; i++)
		order = compare_by(table, keys->items[i], a, b);
	if (!order)
		order = compare_samples(table, a, b);
	return order ? order : COMPARE(a->name_rank, b->name_rank);
}

static void apply_sort_options(struct report_table *table, const struct row *parent)
{
	const struct row **rows = parent->children.items;
	size_t count = parent->children.count;

	if (count < 2 || row_is_detail(table, rows[0]))
		return;
	if (table->view.order.count)
		qsort_r(rows, count, sizeof(const struct row *), compare_by_sort_keys, table);
	for (size_t i = 0; table->view.order.is_reversed && i < count / 2; i++) {
		const struct row *swapped = rows[i];
		rows[i] = rows[count - 1 - i];
		rows[count - 1 - i] = swapped;
	}
}

/*
 * A table split by thread has millions of rows, and a sort that compares them would wait for memory
 * at every step. They have few distinct names and weights, so they are sorted by ranks.
 */
struct sorter {
	struct report_table *table;
	uint32_t *order; /* indexes of rows */
	size_t count;
	uint32_t *ranks;	   /* by row, for the present pass */
	VECTOR(uint32_t) examples; /* a row for each distinct value of the present pass */

	/* For a pass by name. */
	enum key key;
	const uint32_t *values; /* the key's distinct values */
};

static void sorter_deinit(struct sorter *sorter)
{
	vector_deinit(&sorter->examples);
	free(sorter->ranks);
	free(sorter->order);
}

static const struct row *example_row(const struct sorter *sorter, uint32_t id)
{
	return &sorter->table->rows.items[sorter->examples.items[id]];
}

/* Ends a pass that has put the id of each row's value in `ranks`. */
static struct error *sort_by_examples(struct sorter *sorter, id_comparison *compare)
{
	uint32_t distinct = (uint32_t)sorter->examples.count;

	TRY(ranks_assign(sorter->ranks, sorter->table->rows.count, distinct, compare, sorter));
	sorter->examples.count = 0;
	return ranks_sort(sorter->order, sorter->count, sorter->ranks, distinct);
}

static struct error *note_value(struct sorter *sorter, uint32_t row, uint32_t id)
{
	sorter->ranks[row] = id;
	return id == sorter->examples.count ? vector_push(&sorter->examples, row) : NULL;
}

/* key_compare() finds a value that has no label equal to any that has one. Here it comes first. */
static int compare_names(uint32_t a, uint32_t b, void *context)
{
	const struct sorter *sorter = context;
	const struct dataset *data = sorter->table->data;
	uint32_t first = sorter->values[a];
	uint32_t second = sorter->values[b];

	int order = key_compare(data, sorter->key, first, second);
	return order ? order
		     : COMPARE(!key_cell(data, sorter->key, second).label,
			       !key_cell(data, sorter->key, first).label);
}

static struct error *sort_by_name(struct sorter *sorter, enum key key)
{
	const struct tuples *row_keys = &sorter->table->row_keys;
	AUTO_TABLE SET(uint32_t) values = { 0 };

	for (uint32_t row = 1; row < tuples_count(row_keys); row++) {
		uint32_t value = tuples_value(row_keys, row, key);
		const uint32_t *known = table_intern(&values, &value);
		TRY_ALLOC(known);
		TRY(note_value(sorter, row, table_index(&values, known)));
	}
	sorter->ranks[0] = 0;
	sorter->key = key;
	sorter->values = values.items;
	return sort_by_examples(sorter, compare_names);
}

/* Details go by address alone, so they count as equal. */
static int compare_weights(uint32_t a, uint32_t b, void *context)
{
	const struct sorter *sorter = context;
	const struct row *first = example_row(sorter, a);
	const struct row *second = example_row(sorter, b);

	if (row_is_detail(sorter->table, first) || row_is_detail(sorter->table, second))
		return COMPARE(first->depth, second->depth);
	return compare_samples(sorter->table, first, second);
}

static void sum_by_event(const struct report_table *table, struct weight_list list,
			 struct weight *sums)
{
	FOR_EACH(each, &list)
		weight_add(&sums[table->classes.items[each->class].values[KEY_EVENT]],
			   each->weight);
}

/* A row's value is what compare_samples() looks at: its sums for each event. */
static struct error *sort_by_weight(struct sorter *sorter)
{
	const struct report_table *table = sorter->table;
	size_t events = table->data->profile.events.count;
	size_t size = 2 * events * sizeof(struct weight);
	AUTO_FREE struct weight *sums = malloc(size);
	AUTO_TABLE struct table values = { 0 };
	TRY_ALLOC(sums);

	FOR_EACH(row, &table->rows) {
		memset(sums, 0, size);
		if (!row_is_detail(table, row)) {
			sum_by_event(table, row->weights, sums);
			sum_by_event(table, row->totals, sums + events);
		}
		uint32_t id;
		TRY(intern_bytes(&values, sums, size, &id));
		TRY(note_value(sorter, row_index(table, row), id));
	}
	return sort_by_examples(sorter, compare_weights);
}

static struct error *sort_by_parent(struct sorter *sorter)
{
	const struct report_table *table = sorter->table;

	if (table->view.depth < 2)
		return NULL;
	FOR_EACH(row, &table->rows)
		sorter->ranks[row_index(table, row)] = row->depth ? row->parent : 0;
	return ranks_sort(sorter->order, sorter->count, sorter->ranks, (uint32_t)table->rows.count);
}

/* Hidden rows get a rank too, since they may be the callers and callees of shown ones. */
static void keep_shown_rows(struct sorter *sorter)
{
	size_t kept = 0;

	for (uint32_t rank = 0; rank < sorter->count; rank++) {
		struct row *row = &sorter->table->rows.items[sorter->order[rank]];
		row->name_rank = rank;
		if (row->is_shown)
			sorter->order[kept++] = sorter->order[rank];
	}
	sorter->count = kept;
}

struct error *order_rows(struct report_table *table)
{
	CLEANUP(sorter_deinit)
	struct sorter sorter = {
		.table = table,
		.order = ranks_identity(table->rows.count),
		.count = table->rows.count,
		.ranks = calloc(table->rows.count, sizeof(uint32_t)),
	};
	TRY_ALLOC(sorter.order && sorter.ranks);

	/* Siblings agree in the keys of other levels, so one order of names serves every level. */
	for (size_t level = 0; level < table->view.depth; level++) {
		const struct key_list *keys = &table->view.levels[level];
		for (size_t i = keys->count; i-- > 0;)
			TRY(sort_by_name(&sorter, keys->items[i]));
	}
	keep_shown_rows(&sorter);
	TRY(sort_by_weight(&sorter));
	if (key_list_is_chronological(&table->view.levels[0]))
		TRY(sort_by_name(&sorter, table->view.levels[0].items[0]));
	TRY(sort_by_parent(&sorter));

	TRY(vector_reserve(&table->order, sorter.count));
	for (size_t i = 0; i < sorter.count; i++) {
		const struct row *row = &table->rows.items[sorter.order[i]];
		struct row *parent = &table->rows.items[table->view.depth > 1 ? row->parent : 0];
		if (!parent->children.count++)
			parent->children.items = &table->order.items[i];
		table->order.items[table->order.count++] = row;
	}
	FOR_EACH(row, &table->rows)
		apply_sort_options(table, row);
	return NULL;
}
