// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/xml/tables.h"

#include <inttypes.h>

#include "report/data/wall_time.h"
#include "report/debug/code.h"

void xml_report_deinit(struct xml_report *report)
{
	FOR_EACH(symbol, &report->symbols)
		vector_deinit(&symbol->details);
	table_deinit(&report->symbols);
	xml_deinit(&report->xml);
}

bool xml_has_classes(const struct report_table *table)
{
	return table->data->profile.events.count > 2 || table->view.column_keys.count;
}

void xml_put_class_name(struct xml *xml, const char *attribute, size_t class)
{
	xml_attribute_printf(xml, attribute, "c%zu", class);
}

void xml_put_counts(struct xml_report *report, struct weight_list weights)
{
	FOR_EACH(each, &weights) {
		if (!each->weight.samples)
			continue;
		xml_open(&report->xml, "count");
		if (xml_has_classes(report->table))
			xml_put_class_name(&report->xml, "class", each->class);
		event_id event = report->table->classes.items[each->class].values[KEY_EVENT];
		xml_number(&report->xml, wall_time_count(report->table->data, event, each->weight));
		xml_close(&report->xml);
	}
}

struct error *xml_open_symbol(struct xml_report *report, const struct row *row)
{
	struct xml *xml = &report->xml;
	function_id function = row_value(report->table, row, KEY_SYMBOL);
	struct xml_symbol *symbol = table_intern(&report->symbols, &function);
	TRY_ALLOC(symbol);

	xml_open(xml, "symbol");
	xml_attribute_printf(xml, "idref", "%" PRIu32, table_index(&report->symbols, symbol));
	if (!row->children.count)
		return NULL;

	xml_attribute_printf(xml, "detaillo", "%zu", symbol->details.count);
	FOR_EACH(detail, &row->children)
		TRY(vector_push(&symbol->details, *detail));
	xml_attribute_printf(xml, "detailhi", "%zu", symbol->details.count - 1);
	return NULL;
}

static const struct function *function_of(const struct xml_report *report,
					  const struct xml_symbol *symbol)
{
	return names_function(report->table->names, symbol->function);
}

static const struct profile_symbol *range_of(const struct xml_report *report,
					     const struct xml_symbol *symbol)
{
	return &report->table->data->profile.symbols.items[function_of(report, symbol)->key.symbol];
}

static void open_entry(struct xml_report *report, const char *element,
		       const struct xml_symbol *symbol)
{
	xml_open(&report->xml, element);
	xml_attribute_printf(&report->xml, "id", "%" PRIu32, table_index(&report->symbols, symbol));
}

static struct line_key source_of(const struct xml_report *report, const struct xml_symbol *symbol)
{
	return report->table->names->source_lines.items[function_of(report, symbol)->source - 1]
		.key;
}

/* The file is left out where it is `implied`. */
static void put_position(struct xml_report *report, struct line_key line, string_id implied)
{
	if (!line.file)
		return;
	if (line.file != implied)
		xml_attribute(&report->xml, "file",
			      string_pool_text(&report->table->names->labels, line.file));
	xml_attribute_printf(&report->xml, "line", "%" PRIu32, line.number);
}

static void put_symbol_table(struct xml_report *report)
{
	const struct view_extras *extras = &report->table->view.extras;
	struct xml *xml = &report->xml;

	xml_open(xml, "symboltable");
	FOR_EACH(symbol, &report->symbols) {
		const struct function *function = function_of(report, symbol);
		uint64_t size = range_of(report, symbol)->size;

		open_entry(report, "symboldata", symbol);
		xml_attribute(xml, "name", function->label);
		if (extras->sources)
			put_position(report, source_of(report, symbol), 0);
		if (function->has_start)
			xml_hex_attribute(xml, "startingaddr", function->key.start.value);
		if (extras->details && size)
			xml_attribute_printf(xml, "codelength", "%" PRIu64, size);
		xml_close(xml);
	}
	xml_close(xml);
}

static void put_details(struct xml_report *report, const struct xml_symbol *symbol)
{
	const struct report_table *table = report->table;
	struct xml *xml = &report->xml;

	open_entry(report, "symboldetails", symbol);
	for (size_t i = 0; i < symbol->details.count; i++) {
		const struct row *row = symbol->details.items[i];
		xml_open(xml, "detaildata");
		xml_attribute_printf(xml, "id", "%zu", i);
		xml_hex_attribute(xml, "vmaoffset", row_cell(table, row, KEY_ADDRESS).number);
		if (table->view.extras.sources)
			put_position(report, table->names->source_lines.items[row->line].key,
				     source_of(report, symbol).file);
		xml_put_counts(report, row->weights);
		xml_close(xml);
	}
	xml_close(xml);
}

struct bytes_table {
	struct xml_report *report;
	bool is_open; /* the schema allows no empty table */
};

static void put_bytes(struct bytes_table *table, const struct xml_symbol *symbol,
		      const struct buffer *code)
{
	struct xml *xml = &table->report->xml;

	if (!table->is_open)
		xml_open(xml, "bytestable");
	table->is_open = true;
	open_entry(table->report, "bytes", symbol);
	xml_hex_text(xml, code->bytes.items, code->bytes.count);
	xml_close(xml);
}

static bool has_bytes(const struct profile *profile, const struct profile_symbol *range)
{
	return profile->images.items[range->image].kind == IMAGE_JIT ? range->code : range->size;
}

static struct error *put_bytes_of_image(struct bytes_table *table, image_id image)
{
	const struct xml_report *report = table->report;
	const struct profile *profile = &report->table->data->profile;
	CLEANUP(code_close) struct code code = CODE_NONE;
	AUTO_BUFFER struct buffer bytes = { 0 };

	TRY(code_open(&code, profile, image));
	FOR_EACH(symbol, &report->symbols) {
		const struct profile_symbol *range = range_of(report, symbol);
		if (range->image != image || !has_bytes(profile, range))
			continue;
		struct image_function extent = { .start = range->start, .size = range->size };
		TRY(code_load(&code, function_of(report, symbol)->key.symbol, extent, &bytes));
		put_bytes(table, symbol, &bytes);
	}
	return NULL;
}

/* Takes over `err`. */
static struct error *explain_missing_bytes(struct xml_report *report, image_id image,
					   struct error *err)
{
	if (!err || err->kind == ERROR_NO_MEMORY)
		return err;

	xml_comment(&report->xml, "no bytes from %s: %s",
		    key_cell(report->table->data, KEY_IMAGE, image).text, err->message);
	error_destroy(err);
	return NULL;
}

static struct error *put_bytes_table(struct xml_report *report)
{
	const struct profile *profile = &report->table->data->profile;
	struct bytes_table table = { .report = report };
	AUTO_TABLE SET(image_id) images = { 0 };

	FOR_EACH(symbol, &report->symbols) {
		const struct profile_symbol *range = range_of(report, symbol);
		if (has_bytes(profile, range))
			TRY_ALLOC(table_intern(&images, &range->image));
	}
	FOR_EACH(image, &images)
		TRY(explain_missing_bytes(report, *image, put_bytes_of_image(&table, *image)));
	if (table.is_open)
		xml_close(&report->xml);
	return NULL;
}

struct error *xml_put_tables(struct xml_report *report)
{
	put_symbol_table(report);
	if (!report->table->view.extras.details)
		return NULL;

	xml_open(&report->xml, "detailtable");
	FOR_EACH(symbol, &report->symbols)
		put_details(report, symbol);
	xml_close(&report->xml);
	return put_bytes_table(report);
}
