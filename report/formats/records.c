// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/records.h"

#include <inttypes.h>

#include "report/formats/text_parts.h"

enum {
	MAX_INDENT = 64 /* levels */
};

struct walk {
	const struct document *document;
	struct key_list keys;
	record_visitor *visit;
	void *context;
	struct weight *running; /* by class */
};

struct key_list record_keys(const struct document *document)
{
	struct key_list asked = document->view->column_keys;
	struct key_list keys = { 0 };

	view_list_keys(document->view, &asked);
	if (document->view->kind == VIEW_DIFF)
		return asked;
	if (document->data->profile.events.count > 2 && !key_list_has(&asked, KEY_EVENT))
		key_list_add(&keys, KEY_EVENT);
	FOR_EACH(key, &asked)
		key_list_add(&keys, *key);
	if (document->view->extras.details && document->view->extras.sources)
		key_list_add(&keys, KEY_LINE);
	return keys;
}

/* Beyond the limit, the depth is a number. A deep recursion would print megabytes of spaces. */
void record_put_indent(struct buffer *out, const struct flat_record *record)
{
	put_repeated(out, ' ', 2 * (size_t)MIN(record->depth, MAX_INDENT));
	if (record->depth > MAX_INDENT)
		buffer_printf(out, "[%" PRIu32 "] ", record->depth);
}

/* `values` is by key. */
static struct error *visit_record(const struct walk *walk, struct flat_record *record,
				  const uint32_t *values)
{
	record->keys = &walk->keys;
	record->event = values[KEY_EVENT];
	record->function = values[KEY_SYMBOL];
	for (size_t i = 0; i < walk->keys.count; i++) {
		enum key key = walk->keys.items[i];
		record->cells[i] = key_cell(walk->document->data, key, values[key]);

		/* A record has one field for a function's name, and one for its being inlined. */
		if (key != KEY_FUNCTION && key_list_has(&walk->keys, KEY_FUNCTION)) {
			record->cells[i].within = NULL;
			record->cells[i].is_inlined = false;
		}
	}
	return walk->visit(record, walk->context);
}

static struct error *visit_class(const struct walk *walk, const struct row *row, size_t class)
{
	const struct report_table *table = walk->document->table;
	struct weight weight = weight_in_class(row->weights, class);
	weight_add(&walk->running[class], weight);
	struct flat_record record = {
		.weight = weight,
		.total = weight_in_class(row->totals, class),
		.class_total = weight_in_class(report_table_root(table)->weights, class),
		.row = row,
		.class = class,
		.running = walk->running[class],
	};
	struct sample_class all = table->classes.items[class];
	all.values[KEY_LINE] = row->line;
	tuples_expand(&table->row_keys, row_index(table, row), all.values);
	return visit_record(walk, &record, all.values);
}

static struct error *visit_row(const struct walk *walk, const struct row *row)
{
	const struct report_table *table = walk->document->table;

	FOR_EACH(child, &row->children) {
		row_prefetch_after(table, child);
		TRY(visit_row(walk, *child));
	}
	if (row->depth < table->view.depth)
		return NULL;

	FOR_EACH(total, &row->totals) {
		if (total->weight.samples)
			TRY(visit_class(walk, row, total->class));
	}
	return NULL;
}

static struct error *visit_tree(const struct walk *walk, const struct call_root *root)
{
	const struct calltree *tree = walk->document->tree;
	struct flat_record record = { .class_total =
					      tree->event_totals[root->group.values[KEY_EVENT]] };

	for (struct call_walk at = call_walk_start(tree, root); call_walk_next(&at);) {
		if (weight_percent(at.call->total, record.class_total) <
		    walk->document->view->threshold)
			at.is_leaving = true;
		if (at.is_leaving)
			continue;
		record.weight = at.call->self;
		record.total = at.call->total;
		record.depth = at.depth - 1;
		struct call_group all = call_values(tree, root, at.call);
		TRY(visit_record(walk, &record, all.values));
	}
	return NULL;
}

static void add_field(struct diff_fields *fields, const char *name, long double value, int digits)
{
	fields->items[fields->count++] = (struct diff_field){ name, value, digits };
}

static void add_count_field(struct diff_fields *fields, const char *name, uint64_t count)
{
	add_field(fields, name, (long double)count, 0);
}

struct diff_fields record_diff_fields(const struct comparison *comparison,
				      const struct change *change, const struct weight *self)
{
	struct diff_metrics metrics = comparison_metrics(comparison, change);
	struct diff_fields fields = { 0 };

	add_count_field(&fields, "before_samples", change->weights[SIDE_BEFORE].samples);
	add_count_field(&fields, "before_period", change->weights[SIDE_BEFORE].period);
	add_field(&fields, "before_percent", metrics.shares[SIDE_BEFORE], 4);
	add_count_field(&fields, "after_samples", change->weights[SIDE_AFTER].samples);
	add_count_field(&fields, "after_period", change->weights[SIDE_AFTER].period);
	add_field(&fields, "after_percent", metrics.shares[SIDE_AFTER], 4);
	add_field(&fields, "share_change_points", metrics.share_points, 4);
	add_field(&fields, "share_change_percent", metrics.share_change_pct, 4);
	add_field(&fields, "cost_change", metrics.cost, 0);
	add_field(&fields, "cost_change_percent", metrics.cost_change_pct, 4);
	if (self) {
		add_count_field(&fields, "before_self_samples", self[SIDE_BEFORE].samples);
		add_count_field(&fields, "before_self_period", self[SIDE_BEFORE].period);
		add_count_field(&fields, "after_self_samples", self[SIDE_AFTER].samples);
		add_count_field(&fields, "after_self_period", self[SIDE_AFTER].period);
	}
	return fields;
}

static struct error *visit_comparison(const struct walk *walk)
{
	const struct comparison *comparison = walk->document->comparison;
	struct flat_record record = { .keys = &walk->keys };

	FOR_EACH(index, &comparison->shown) {
		const struct diff_row *row = comparison_row(comparison, *index);
		record.change = comparison_change(comparison, *index);
		record.self = comparison->view->compared == VIEW_FLAT ? NULL : row->self;
		record.depth = row->depth;
		for (size_t i = 0; i < walk->keys.count; i++)
			record.cells[i] = comparison_cell(comparison, *index, walk->keys.items[i]);
		TRY(walk->visit(&record, walk->context));
	}
	return NULL;
}

struct error *records_visit(const struct document *document, record_visitor *visit, void *context)
{
	struct walk walk = {
		.document = document,
		.keys = record_keys(document),
		.visit = visit,
		.context = context,
	};

	if (document->view->kind == VIEW_DIFF)
		return visit_comparison(&walk);
	if (document->view->kind != VIEW_TREE) {
		AUTO_FREE struct weight *running =
			calloc(document->table->classes.count + 1, sizeof(*running));
		TRY_ALLOC(running);
		walk.running = running;
		return visit_row(&walk, report_table_root(document->table));
	}
	FOR_EACH(root, &document->tree->roots)
		TRY(visit_tree(&walk, root));
	return NULL;
}
