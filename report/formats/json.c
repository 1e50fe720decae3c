// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * JSON, with one member or row to a line. Rows are written as they come, so that no tree of the
 * whole report is ever built.
 */
#include <inttypes.h>

#include "report/formats/formats.h"
#include "report/formats/json_value.h"
#include "report/formats/records.h"

enum {
	SCHEMA_VERSION = 1
};

static json_t *count_value(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *cell_value(struct cell cell)
{
	switch (cell.kind) {
	case CELL_NUMBER:
		return count_value(cell.number);
	case CELL_ADDRESS: /* as text, since many parsers keep only 53 bits of a number */
		return json_sprintf("0x%" PRIx64, cell.number);
	case CELL_TEXT:
		return value_of_text(cell.text);
	default:
		return json_null();
	}
}

static void set_weight(json_t **object, struct weight weight)
{
	value_set(object, "samples", count_value(weight.samples));
	value_set(object, "period", count_value(weight.period));
}

static void put_member(struct buffer *out, const char *name, json_t *value)
{
	buffer_printf(out, "  \"%s\": ", name);
	value_put(out, value);
	buffer_put_text(out, ",\n");
}

static json_t *totals_value(const struct dataset *data)
{
	const uint64_t *stats = data->profile.stats;
	const struct {
		const char *name;
		uint64_t count;
	} totals[] = {
		{ "samples", data->totals.samples },
		{ "lost", stats[STAT_LOST] },
		{ "unmapped", data->totals.unmapped },
		{ "unnamed", data->totals.unnamed },
		{ "stacks", data->totals.stacks },
		{ "truncated_stacks", data->totals.truncated_stacks },
		{ "idle", stats[STAT_IDLE] },
		{ "filtered", stats[STAT_FILTERED] },
		{ "missed", stats[STAT_MISSED] },
		{ "ambiguous", stats[STAT_AMBIGUOUS] },
		{ "throttled", stats[STAT_THROTTLED] },
		{ "lost_records", stats[STAT_LOST_RECORDS] },
		{ "late_records", stats[STAT_LATE] },
		{ "selected", data->selected_samples },
	};

	json_t *object = json_object();
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++)
		value_set(&object, totals[i].name, count_value(totals[i].count));
	return object;
}

static json_t *events_value(const struct dataset *data)
{
	json_t *array = json_array();
	for (event_id event = 1; event < data->profile.events.count; event++) {
		json_t *object = json_object();
		value_set(&object, "name", cell_value(key_cell(data, KEY_EVENT, event)));
		set_weight(&object, data->event_totals[event]);
		value_set(&object, "lost",
			  count_value(profile_event_stat(&data->profile, event, STAT_LOST)));
		value_set(&object, "missed",
			  count_value(profile_event_stat(&data->profile, event, STAT_MISSED)));
		value_append(&array, object);
	}
	return array;
}

static json_t *notes_value(const struct profile *profile)
{
	json_t *array = json_array();
	FOR_EACH_DEFINED(note, &profile->notes)
		value_append(&array, value_of_text(profile_text(profile, note->text)));
	return array;
}

static json_t *problems_value(const struct caveats *caveats)
{
	json_t *array = json_array();
	FOR_EACH(image, &caveats->problems) {
		json_t *object = json_object();
		value_set(&object, "image", value_of_text(image->path));
		value_set(&object, "problem", value_of_text(image->problem));
		value_set(&object, "samples", count_value(image->samples));
		value_append(&array, object);
	}
	return array;
}

static json_t *caveats_value(const struct caveats *caveats)
{
	json_t *array = json_array();

	FOR_EACH(line, &caveats->lines.strings)
		value_append(&array, value_of_text(line->text));
	return array;
}

static json_t *truncation_value(const struct truncation *truncation)
{
	if (!truncation->samples)
		return json_null();

	json_t *object = json_object();
	value_set(&object, "samples", count_value(truncation->samples));
	value_set(&object, "cause", value_of_text(truncation->cause));
	value_set(&object, "cause_samples", count_value(truncation->cause_samples));
	value_set(&object, "remedy", value_of_text(truncation->hint));
	return object;
}

struct row_list {
	const struct document *document;
	struct output *output;
	size_t count;
};

static void set_cell(json_t **object, enum key key, struct cell cell)
{
	value_set(object, key_name(key), cell_value(cell));
	if (cell.build)
		value_set(object, "build", value_of_text(cell.build));
	if (cell.owner)
		value_set(object, "image_pid", count_value(cell.owner));
	if (cell.within)
		value_set(object, "function", value_of_text(cell.within));
	if (cell.is_inlined)
		value_set(object, "inlined", json_true());
	if (key == KEY_SYMBOL && cell.kind == CELL_ABSENT)
		value_set(object, "location", value_of_text(cell.label));
}

static void set_extras(json_t **object, const struct dataset *data, const struct view *view,
		       function_id function)
{
	if (view->extras.starts)
		value_set(object, "start", cell_value(function_start_cell(data, function)));
	if (view->extras.sources)
		value_set(object, "source", cell_value(function_source_cell(data, function)));
}

static json_t *links_value(const struct sheet *sheet, const struct flat_record *record,
			   const struct link_list *links)
{
	json_t *array = json_array();
	FOR_EACH(link, links) {
		if (!record_has_link(record, link))
			continue;
		json_t *object = json_object();
		set_cell(&object, KEY_IMAGE, row_cell(sheet, link->other, KEY_IMAGE));
		set_cell(&object, KEY_SYMBOL, row_cell(sheet, link->other, KEY_SYMBOL));
		set_extras(&object, sheet->data, &sheet->view, link->other->key.values[KEY_SYMBOL]);
		set_weight(&object, weight_in_class(link->weights, record->class));
		value_append(&array, object);
	}
	return array;
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	struct row_list *rows = context;
	const struct sheet *sheet = rows->document->sheet;
	enum view_kind kind = rows->document->view->kind;
	json_t *object = json_object();

	for (size_t i = 0; i < record->keys->count; i++)
		set_cell(&object, record->keys->items[i], record->cells[i]);
	set_extras(&object, rows->document->data, rows->document->view, record->function);
	if (kind == VIEW_TREE)
		value_set(&object, "depth", count_value(record->depth));
	set_weight(&object, record->weight);
	if (rows->document->view->extras.running_totals) {
		value_set(&object, "cumulative_samples", count_value(record->running.samples));
		value_set(&object, "cumulative_period", count_value(record->running.period));
	}
	if (kind != VIEW_FLAT) {
		value_set(&object, "total_samples", count_value(record->total.samples));
		value_set(&object, "total_period", count_value(record->total.period));
	}
	if (kind == VIEW_CALLGRAPH) {
		value_set(&object, "callers", links_value(sheet, record, &record->row->callers));
		value_set(&object, "callees", links_value(sheet, record, &record->row->callees));
	}

	buffer_put_text(&rows->output->pending, rows->count++ ? ",\n    " : "\n    ");
	value_put(&rows->output->pending, object);
	return output_spill(rows->output);
}

struct error *write_json_report(const struct document *document, struct output *output)
{
	const struct dataset *data = document->data;
	struct buffer *out = &output->pending;

	buffer_put_text(out, "{\n");
	put_member(out, "schema", json_integer(SCHEMA_VERSION));
	put_member(out, "complete", json_boolean(dataset_is_complete(data)));
	put_member(out, "live", json_boolean(data->live_sessions));
	put_member(out, "damaged", json_boolean(data->damages.count));
	put_member(out, "totals", totals_value(data));
	put_member(out, "events", events_value(data));
	put_member(out, "notes", notes_value(&data->profile));
	put_member(out, "problems", problems_value(document->caveats));
	put_member(out, "caveats", caveats_value(document->caveats));
	if (document->view->kind != VIEW_FLAT)
		put_member(out, "truncation", truncation_value(&document->caveats->truncation));

	struct row_list rows = { .document = document, .output = output };
	buffer_put_text(out, "  \"rows\": [");
	TRY(records_visit(document, put_record, &rows));
	buffer_put_text(out, rows.count ? "\n  ]\n}\n" : "]\n}\n");
	return NULL;
}
