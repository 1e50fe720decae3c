// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/order.h"

#include "libbase/text.h"
#include "report/views/report_table.h"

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
	return names_function(table->names, row->key.values[KEY_SYMBOL]);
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
		return lines[row->key.values[KEY_LINE]].key;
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

static int compare_siblings(const struct report_table *table, const struct row *a,
			    const struct row *b)
{
	const struct sort_order *keys = &table->view.order;
	int order = 0;

	for (size_t i = 0; !order && i < keys->count; i++)
		order = compare_by(table, keys->items[i], a, b);
	if (!order)
		order = compare_samples(table, a, b);
	return order ? order : report_table_compare_names(table, a, b);
}

int order_compare_rows(const void *left, const void *right, void *context)
{
	const struct report_table *table = context;
	const struct row *first = *(const struct row *const *)left;
	const struct row *second = *(const struct row *const *)right;

	if (first->key.parent != second->key.parent)
		return COMPARE(first->key.parent, second->key.parent);
	if (row_is_detail(table, first))
		return report_table_compare_names(table, first, second);
	return table->view.order.is_reversed ? compare_siblings(table, second, first)
					     : compare_siblings(table, first, second);
}
