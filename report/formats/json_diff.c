// SPDX-License-Identifier: GPL-3.0-or-later
/* The JSON of a comparison, which has a schema of its own. */
#include <math.h>

#include "libbase/json.h"
#include "report/formats/records.h"

enum {
	SCHEMA_VERSION = 1
};

struct row_list {
	const struct comparison *comparison;
	struct output *output;
	struct json *json;
};

static void write_change(struct json *json, const struct comparison *comparison,
			 const struct change *change, const struct weight *self)
{
	struct diff_fields fields = record_diff_fields(comparison, change, self);
	FOR_EACH(field, &fields) {
		if (isnan(field->value))
			json_write_null(json, field->name);
		else
			json_write_raw(json, field->name, "%.*Lf", field->digits, field->value);
	}
	json_write_string(json, "verdict", verdict_name(change->verdict));
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	const struct row_list *rows = context;

	json_begin_object(rows->json, NULL);
	for (size_t i = 0; i < record->keys->count; i++) {
		const char *name = key_word(record->keys->items[i]);
		struct cell cell = record_sole_label(record, i);
		if (cell.kind != CELL_ABSENT) {
			json_write_string(rows->json, name, cell.text);
			continue;
		}
		json_write_null(rows->json, name);
		if (cell.label && cell.text)
			json_write_string(rows->json, "label", cell.text);
	}
	if (rows->comparison->view->compared == VIEW_TREE)
		json_write_u64(rows->json, "depth", record->depth);
	write_change(rows->json, rows->comparison, record->change, record->self);
	json_end_object(rows->json);
	return output_flush_if_full(rows->output);
}

static void write_side(struct json *json, const struct profile_diff *diff, enum side side)
{
	const struct diff_side *own = &diff->sides[side];

	json_begin_object(json, side_name(side));
	json_write_bool(json, "complete", dataset_is_complete(&own->data));
	if (dataset_capture(&own->data))
		json_write_string(json, "capture", dataset_capture(&own->data));
	json_begin_array(json, "caveats");
	FOR_EACH(line, &own->warnings.lines.strings)
		json_write_string(json, NULL, line->text);
	json_end_array(json);
	json_write_raw(json, "cost_scale", "%.6f", gaps_scale(&diff->gaps[side]));
	json_end_object(json);
}

static const char *view_name(const struct view *view)
{
	if (view->compared == VIEW_TREE)
		return view->is_inverted ? "inverted tree" : "tree";
	return view->compared == VIEW_INCLUSIVE ? "inclusive" : "flat";
}

struct error *put_json_diff(const struct document *document, struct output *output)
{
	const struct comparison *comparison = document->comparison;
	struct json json = json_writer(&output->pending, JSON_SPACED);

	json_begin_object(&json, NULL);
	json_set_multiline(&json);
	json_write_u64(&json, "schema", SCHEMA_VERSION);
	json_write_string(&json, "event", profile_diff_event_name(comparison->diff, SIDE_AFTER));
	json_write_string(&json, "view", view_name(document->view));
	json_write_raw(&json, "drift_percent", "%.6g", comparison->diff->drift_percent);
	write_side(&json, comparison->diff, SIDE_BEFORE);
	write_side(&json, comparison->diff, SIDE_AFTER);
	json_begin_object(&json, "total");
	write_change(&json, comparison, &comparison->table.total, NULL);
	json_end_object(&json);

	struct row_list rows = { comparison, output, &json };
	json_begin_array(&json, "rows");
	json_set_multiline(&json);
	TRY(records_visit(document, put_record, &rows));
	json_end_array(&json);
	json_end_object(&json);
	buffer_put_u8(&output->pending, '\n');
	return NULL;
}
