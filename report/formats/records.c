// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/records.h"

struct walk {
	const struct sheet *sheet;
	struct key_list keys;
	record_visitor *visit;
	void *context;
};

struct key_list record_keys(const struct sheet *sheet)
{
	struct key_list asked = sheet_keys(sheet);
	struct key_list keys = { 0 };

	if (sheet->classes.count > 1 && !key_list_has(&asked, KEY_EVENT))
		key_list_add(&keys, KEY_EVENT);
	for (size_t i = 0; i < asked.count; i++)
		key_list_add(&keys, asked.items[i]);
	return keys;
}

static struct error *visit_class(const struct walk *walk, const struct row *row, size_t class)
{
	const struct sheet *sheet = walk->sheet;
	struct record record = {
		.keys = &walk->keys,
		.weight = row->weights[class],
		.percent = weight_percent(row->weights[class], sheet_root(sheet)->weights[class]),
	};

	for (size_t i = 0; i < walk->keys.count; i++) {
		enum key key = walk->keys.items[i];
		uint32_t value =
			key == KEY_EVENT ? sheet->classes.items[class].event : row->key.values[key];
		record.cells[i] = key_cell(sheet->data, key, value);
	}
	return walk->visit(&record, walk->context);
}

static struct error *visit_row(const struct walk *walk, const struct row *row)
{
	FOR_EACH(child, &row->children)
		TRY(visit_row(walk, *child));
	if (row->depth < walk->sheet->view.depth)
		return NULL;

	for (size_t i = 0; i < walk->sheet->classes.count; i++) {
		if (row->weights[i].samples)
			TRY(visit_class(walk, row, i));
	}
	return NULL;
}

struct error *records_visit(const struct sheet *sheet, record_visitor *visit, void *context)
{
	struct walk walk = { sheet, record_keys(sheet), visit, context };
	return visit_row(&walk, sheet_root(sheet));
}
