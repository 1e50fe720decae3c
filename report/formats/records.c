// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/records.h"

struct walk {
	const struct document *document;
	struct key_list asked;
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
		.whole = weight_in_class(report_table_root(table)->weights, class),
		.row = row,
		.class = class,
		.running = walk->running[class],
	};
	struct sample_class all = table->classes.items[class];
	all.values[KEY_LINE] = row->line;
	all.values[KEY_SYMBOL] = row->key.values[KEY_SYMBOL];
	FOR_EACH(key, &walk->asked)
		all.values[*key] = row->key.values[*key];
	return visit_record(walk, &record, all.values);
}

static struct error *visit_row(const struct walk *walk, const struct row *row)
{
	const struct report_table *table = walk->document->table;

	FOR_EACH(child, &row->children)
		TRY(visit_row(walk, *child));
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
	struct flat_record record = { .whole = tree->event_totals[root->group.values[KEY_EVENT]] };

	for (struct call_walk at = call_walk_start(tree, root); call_walk_next(&at);) {
		if (weight_percent(at.call->total, record.whole) < walk->document->view->threshold)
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

struct diff_fields record_diff_fields(const struct comparison *comparison,
				      const struct change *change)
{
	struct diff_metrics metrics = comparison_metrics(comparison, change);
	struct weight before = change->weights[SIDE_BEFORE];
	struct weight after = change->weights[SIDE_AFTER];

	return (struct diff_fields){
		{
			{ "before_samples", (long double)before.samples, 0 },
			{ "before_period", (long double)before.period, 0 },
			{ "before_percent", metrics.shares[SIDE_BEFORE], 4 },
			{ "after_samples", (long double)after.samples, 0 },
			{ "after_period", (long double)after.period, 0 },
			{ "after_percent", metrics.shares[SIDE_AFTER], 4 },
			{ "share_change_points", metrics.share_points, 4 },
			{ "share_change_percent", metrics.share_change_pct, 4 },
			{ "cost_change", metrics.cost, 0 },
			{ "cost_change_percent", metrics.cost_change_pct, 4 },
		},
		DIFF_FIELDS,
	};
}

static struct error *visit_comparison(const struct walk *walk)
{
	const struct comparison *comparison = walk->document->comparison;

	FOR_EACH(row, &comparison->shown) {
		struct flat_record record = { .keys = &walk->keys,
					      .change = &comparison->changes.items[*row] };
		for (size_t i = 0; i < walk->keys.count; i++)
			record.cells[i] = comparison_cell(comparison, *row, walk->keys.items[i]);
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
	view_list_keys(document->view, &walk.asked);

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
