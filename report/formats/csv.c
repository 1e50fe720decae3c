// SPDX-License-Identifier: GPL-3.0-or-later
/* CSV as in RFC 4180, with Unix line ends. */
#include <inttypes.h>
#include <math.h>

#include "libbase/text.h"
#include "report/formats/formats.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"

/*
 * Spreadsheets evaluate such a field as a formula, even in quotes, unless it starts with an
 * apostrophe.
 */
static bool starts_formula(const char *text)
{
	return strspn(text + strspn(text, " "), "=+-@") > 0;
}

/* Puts the field that began at `start` in quotes. */
static void quote_field(struct buffer *out, size_t start)
{
	AUTO_BUFFER struct buffer field = { 0 };
	buffer_put(&field, out->bytes.items + start, out->bytes.count - start);
	out->failed |= field.failed;
	out->bytes.count = start;

	buffer_put_u8(out, '"');
	FOR_EACH(byte, &field.bytes) {
		if (*byte == '"')
			buffer_put_u8(out, '"');
		buffer_put_u8(out, *byte);
	}
	buffer_put_u8(out, '"');
}

static void csv_put_text(struct buffer *out, const char *text)
{
	size_t start = out->bytes.count;

	if (starts_formula(text))
		buffer_put_u8(out, '\'');
	text_escape(out, text);

	/* In many locales a semicolon separates fields too. */
	if (strpbrk(text, ",;\"") && !out->failed)
		quote_field(out, start);
}

static void put_count(struct buffer *out, uint64_t count)
{
	put_number(out, count, 0, ' ');
	buffer_put_u8(out, ',');
}

static void put_cell(struct buffer *out, enum key key, struct cell cell)
{
	if (cell.kind == CELL_NUMBER)
		put_number(out, cell.number, 0, ' ');
	else if (cell.kind == CELL_ADDRESS)
		buffer_printf(out, "0x%" PRIx64, cell.number);
	else if (cell.text)
		csv_put_text(out, cell_sole_text(cell));
	else if (key_is_function(key))
		csv_put_text(out, cell.label);
	buffer_put_u8(out, ',');
}

struct csv {
	const struct document *document;
	struct output *output;
};

/* Some keys have a second column. `keys` are all those of the record. */
static const char *extra_column(const struct view *view, const struct key_list *keys, enum key key)
{
	if (key_list_has(keys, KEY_FUNCTION))
		return key == KEY_FUNCTION && view->kind != VIEW_DIFF ? "inlined" : NULL;
	if (key == KEY_LINE)
		return "function";
	return key == KEY_SYMBOL && view_has_stacks(view) ? "inlined" : NULL;
}

static void put_extra_cell(struct buffer *out, enum key key, struct cell cell)
{
	if (key_is_function(key))
		buffer_put_u8(out, cell.is_inlined ? '1' : '0');
	else if (cell.within)
		csv_put_text(out, cell.within);
	buffer_put_u8(out, ',');
}

static void put_keys(const struct csv *csv, const struct flat_record *record)
{
	const struct document *document = csv->document;
	struct buffer *out = &csv->output->pending;

	for (size_t i = 0; i < record->keys->count; i++) {
		enum key key = record->keys->items[i];
		put_cell(out, key, record->cells[i]);
		if (extra_column(document->view, record->keys, key))
			put_extra_cell(out, key, record->cells[i]);
	}
	if (document->view->extras.starts)
		put_cell(out, KEY_ADDRESS, function_start_cell(document->data, record->function));
	if (document->view->extras.sources)
		put_cell(out, KEY_LINE, function_source_cell(document->data, record->function));
}

static void put_weight(struct buffer *out, struct weight part, struct weight total)
{
	put_count(out, part.samples);
	put_count(out, part.period);
	put_decimal(out, weight_percent(part, total), 4);
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	const struct csv *csv = context;
	enum view_kind kind = csv->document->view->kind;
	struct buffer *out = &csv->output->pending;

	put_keys(csv, record);
	if (kind == VIEW_TREE)
		put_count(out, record->depth);
	put_weight(out, record->weight, record->class_total);
	if (csv->document->view->extras.running_totals) {
		buffer_put_u8(out, ',');
		put_weight(out, record->running, record->class_total);
	}
	if (kind != VIEW_FLAT) {
		buffer_put_u8(out, ',');
		put_weight(out, record->total, record->class_total);
	}
	buffer_put_u8(out, '\n');
	return output_flush_if_full(csv->output);
}

static void put_relation(const struct csv *csv, const struct flat_record *record,
			 const char *relation, const struct row *other, struct weight weight)
{
	struct buffer *out = &csv->output->pending;

	put_keys(csv, record);
	buffer_put_text(out, relation);
	buffer_put_u8(out, ',');
	if (other) {
		struct cell function = row_cell(csv->document->table, other, KEY_SYMBOL);
		put_cell(out, KEY_IMAGE, row_cell(csv->document->table, other, KEY_IMAGE));
		put_cell(out, KEY_SYMBOL, function);
		put_extra_cell(out, KEY_SYMBOL, function);
	} else {
		buffer_put_text(out, ",,,");
	}
	put_weight(out, weight, record->class_total);
	buffer_put_u8(out, '\n');
}

static void put_edges(const struct csv *csv, const struct flat_record *record, const char *relation,
		      const struct call_edge_list *edges)
{
	FOR_EACH(edge, edges) {
		if (record_has_edge(record, edge))
			put_relation(csv, record, relation, edge->other,
				     weight_in_class(edge->weights, record->class));
	}
}

static struct error *put_entry(const struct flat_record *record, void *context)
{
	const struct csv *csv = context;

	put_relation(csv, record, "total", NULL, record->total);
	put_relation(csv, record, "self", NULL, record->weight);
	put_edges(csv, record, "caller", &record->row->callers);
	put_edges(csv, record, "callee", &record->row->callees);
	return output_flush_if_full(csv->output);
}

static struct error *put_change(const struct flat_record *record, void *context)
{
	const struct csv *csv = context;
	struct buffer *out = &csv->output->pending;
	struct diff_fields fields =
		record_diff_fields(csv->document->comparison, record->change, record->self);

	put_keys(csv, record);
	if (csv->document->view->compared == VIEW_TREE)
		put_count(out, record->depth);
	FOR_EACH(field, &fields) {
		if (!isnan(field->value))
			put_decimal(out, field->value, field->digits);
		buffer_put_u8(out, ',');
	}
	buffer_printf(out, "%s\n", verdict_name(record->change->verdict));
	return output_flush_if_full(csv->output);
}

static void put_diff_headings(struct buffer *out, const struct comparison *comparison)
{
	const struct change *total = &comparison->table.total;
	enum view_kind kind = comparison->view->compared;
	struct diff_fields fields =
		record_diff_fields(comparison, total, kind == VIEW_FLAT ? NULL : total->weights);

	if (kind == VIEW_TREE)
		buffer_put_text(out, "depth,");
	FOR_EACH(field, &fields)
		buffer_printf(out, "%s,", field->name);
}

static void put_headings(struct buffer *out, const struct document *document)
{
	static const char *const rests[] = {
		[VIEW_FLAT] = "samples,period,percent",
		[VIEW_INCLUSIVE] =
			"samples,period,percent,total_samples,total_period,total_percent",
		[VIEW_CALLGRAPH] =
			"relation,other_image,other_symbol,other_inlined,samples,period,percent",
		[VIEW_TREE] =
			"depth,samples,period,percent,total_samples,total_period,total_percent",
		[VIEW_DIFF] = "verdict",
		[VIEW_THREADS] = "", /* it is only for text */
	};
	struct key_list keys = record_keys(document);

	FOR_EACH(key, &keys) {
		const char *second = extra_column(document->view, &keys, *key);
		buffer_printf(out, "%s,", key_word(*key));
		if (second)
			buffer_printf(out, "%s,", second);
	}
	if (document->view->extras.starts)
		buffer_put_text(out, "start,");
	if (document->view->extras.sources)
		buffer_put_text(out, "source,");
	if (document->view->kind == VIEW_DIFF)
		put_diff_headings(out, document->comparison);
	buffer_put_text(out, rests[document->view->kind]);
	if (document->view->extras.running_totals)
		buffer_put_text(out, ",cumulative_samples,cumulative_period,cumulative_percent");
	buffer_put_u8(out, '\n');
}

struct error *write_csv_report(const struct document *document, struct output *output)
{
	static record_visitor *const visitors[] = {
		[VIEW_FLAT] = put_record,     [VIEW_INCLUSIVE] = put_record,
		[VIEW_CALLGRAPH] = put_entry, [VIEW_TREE] = put_record,
		[VIEW_DIFF] = put_change,     [VIEW_THREADS] = put_record,
	};
	struct csv csv = { document, output };

	if (!document->omits_header)
		put_headings(&output->pending, document);
	return records_visit(document, visitors[document->view->kind], &csv);
}
