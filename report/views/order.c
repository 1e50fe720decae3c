// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/order.h"

#include "libbase/text.h"
#include "report/views/sheet.h"

static int compare_samples(const struct sheet *sheet, const struct row *a, const struct row *b)
{
	int order = 0;
	if (sheet->view.kind == VIEW_CALLGRAPH)
		order = sheet_compare_weights(sheet, a->weights, b->weights);
	return order ? order : sheet_compare_weights(sheet, a->totals, b->totals);
}

static const struct function *function_of(const struct sheet *sheet, const struct row *row)
{
	if (!row_has_key(sheet, row, KEY_SYMBOL))
		return NULL;
	return names_function(sheet->names, row->key.values[KEY_SYMBOL]);
}

static uint64_t address_of(const struct sheet *sheet, const struct row *row)
{
	if (row_has_key(sheet, row, KEY_ADDRESS))
		return row_cell(sheet, row, KEY_ADDRESS).number;
	const struct function *function = function_of(sheet, row);
	return function ? function->key.start.value : 0;
}

static struct line_key line_of(const struct sheet *sheet, const struct row *row)
{
	const struct source_line *lines = sheet->names->source_lines.items;

	if (row_has_key(sheet, row, KEY_LINE))
		return lines[row->key.values[KEY_LINE]].key;
	const struct function *function = function_of(sheet, row);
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

static const char *label_of(const struct sheet *sheet, const struct row *row, enum key key)
{
	const char *label = row_has_key(sheet, row, key) ? row_cell(sheet, row, key).label : NULL;
	return label ? label : "";
}

/* An application is an image too, in a summary. */
static const char *image_of(const struct sheet *sheet, const struct row *row)
{
	const struct function *function = function_of(sheet, row);
	if (function)
		return sheet->names->images[function->key.image].label;
	return label_of(sheet, row,
			row_has_key(sheet, row, KEY_IMAGE) ? KEY_IMAGE : KEY_APPLICATION);
}

static int compare_by(const struct sheet *sheet, enum sort_key key, const struct row *a,
		      const struct row *b)
{
	switch (key) {
	case SORT_VMA:
		return COMPARE(address_of(sheet, a), address_of(sheet, b));
	case SORT_SYMBOL:
		return strcmp(label_of(sheet, a, KEY_SYMBOL), label_of(sheet, b, KEY_SYMBOL));
	case SORT_DEBUG:
		return compare_lines(sheet->names, line_of(sheet, a), line_of(sheet, b));
	case SORT_IMAGE:
		return strcmp(image_of(sheet, a), image_of(sheet, b));
	case SORT_APPLICATION:
		return strcmp(label_of(sheet, a, KEY_APPLICATION),
			      label_of(sheet, b, KEY_APPLICATION));
	default:
		return compare_samples(sheet, a, b);
	}
}

static int compare_siblings(const struct sheet *sheet, const struct row *a, const struct row *b)
{
	const struct sort_order *keys = &sheet->view.order;
	int order = 0;

	for (size_t i = 0; !order && i < keys->count; i++)
		order = compare_by(sheet, keys->items[i], a, b);
	if (!order)
		order = compare_samples(sheet, a, b);
	return order ? order : sheet_compare_names(sheet, a, b);
}

int order_compare_rows(const void *left, const void *right, void *context)
{
	const struct sheet *sheet = context;
	const struct row *first = *(const struct row *const *)left;
	const struct row *second = *(const struct row *const *)right;

	if (first->key.parent != second->key.parent)
		return COMPARE(first->key.parent, second->key.parent);
	if (row_is_detail(sheet, first))
		return sheet_compare_names(sheet, first, second);
	return sheet->view.order.is_reversed ? compare_siblings(sheet, second, first)
					     : compare_siblings(sheet, first, second);
}
