// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * JSON, with one member or row to a line. Rows are written as they come, so that no tree of the
 * whole report is ever built.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libbase/json.h"
#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/formats/formats.h"
#include "report/formats/records.h"

enum {
	SCHEMA_VERSION = 1
};

/* A count beyond int64_t is written in floating point, since many parsers refuse such integers. */
static void write_count(struct json *json, const char *key, uint64_t count)
{
	if (count <= INT64_MAX) {
		json_write_u64(json, key, count);
		return;
	}
	char digits[32];
	snprintf(digits, sizeof(digits), "%.17g", (double)count);
	int mantissa = (int)strcspn(digits, "+");
	json_write_raw(json, key, "%.*s%s", mantissa, digits, digits + mantissa + 1);
}

static void write_cell(struct json *json, const char *key, struct cell cell)
{
	switch (cell.kind) {
	case CELL_NUMBER:
		write_count(json, key, cell.number);
		break;
	case CELL_ADDRESS: /* as text, since many parsers keep only 53 bits of a number */
		json_write_raw(json, key, "\"0x%" PRIx64 "\"", cell.number);
		break;
	case CELL_DECIMAL:
		json_write_raw(json, key, "%s", cell.text);
		break;
	case CELL_TEXT:
		json_write_string(json, key, cell.text);
		break;
	default:
		json_write_null(json, key);
	}
}

static void write_weight(struct json *json, struct weight weight)
{
	write_count(json, "samples", weight.samples);
	write_count(json, "period", weight.period);
}

static void write_recording(struct json *json, const struct profile *profile)
{
	struct recording_summary summary = recording_summarize(profile);

	if (summary.started)
		json_write_string(json, "started", wall_text_utc(summary.started).text);
	else
		json_write_null(json, "started");
	json_write_u64(json, "duration_ns", summary.duration);
	if (summary.busy_percent >= 0)
		json_write_raw(json, "cpu_busy_percent", "%.1f", summary.busy_percent);
	else
		json_write_null(json, "cpu_busy_percent");
}

static void write_totals(struct json *json, const struct dataset *data)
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

	json_begin_object(json, "totals");
	for (size_t i = 0; i < ARRAY_COUNT(totals); i++)
		write_count(json, totals[i].name, totals[i].count);
	if (wall_time_is_recorded(data))
		write_count(json, "no_stack", data->totals.no_stack);
	if (stats[STAT_NOT_INTERPRETED])
		write_count(json, "no_interpreted_frames", stats[STAT_NOT_INTERPRETED]);
	json_end_object(json);
}

static void write_events(struct json *json, const struct dataset *data)
{
	json_begin_array(json, "events");
	for (event_id event = 1; event < data->profile.events.count; event++) {
		json_begin_object(json, NULL);
		write_cell(json, "name", key_cell(data, KEY_EVENT, event));
		write_weight(json, data->event_totals[event]);
		write_count(json, "lost", profile_event_stat(&data->profile, event, STAT_LOST));
		write_count(json, "missed", profile_event_stat(&data->profile, event, STAT_MISSED));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_notes(struct json *json, const struct profile *profile)
{
	json_begin_array(json, "notes");
	FOR_EACH_DEFINED(note, &profile->notes)
		json_write_string(json, NULL, profile_text(profile, note->text));
	json_end_array(json);
}

static void write_problems(struct json *json, const struct warnings *warnings)
{
	json_begin_array(json, "problems");
	FOR_EACH(image, &warnings->problems) {
		json_begin_object(json, NULL);
		json_write_string(json, "image", image->path);
		json_write_string(json, "problem", image->problem);
		write_count(json, "samples", image->samples);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_warnings(struct json *json, const struct warnings *warnings)
{
	json_begin_array(json, "caveats");

	FOR_EACH(line, &warnings->lines.strings)
		json_write_string(json, NULL, line->text);
	json_end_array(json);
}

static void write_truncation(struct json *json, const struct truncation *truncation)
{
	if (!truncation->samples) {
		json_write_null(json, "truncation");
		return;
	}

	json_begin_object(json, "truncation");
	write_count(json, "samples", truncation->samples);
	json_write_string(json, "cause", truncation->cause);
	write_count(json, "cause_samples", truncation->cause_samples);
	json_write_string(json, "remedy", truncation->hint);
	json_end_object(json);
}

struct row_list {
	const struct document *document;
	struct output *output;
	struct json *json;
};

static void write_key(struct json *json, enum key key, struct cell cell)
{
	write_cell(json, key_word(key), cell);
	if (cell.build)
		json_write_string(json, "build", cell.build);
	if (cell.owner)
		write_count(json, "image_pid", cell.owner);
	if (cell.within)
		json_write_string(json, "function", cell.within);
	if (cell.is_inlined)
		json_write_bool(json, "inlined", true);
	if (key_is_function(key) && cell.kind == CELL_ABSENT && cell.label)
		json_write_string(json, "location", cell.label);
}

static void write_extras(struct json *json, const struct dataset *data, const struct view *view,
			 function_id function)
{
	if (view->extras.starts)
		write_cell(json, "start", function_start_cell(data, function));
	if (view->extras.sources)
		write_cell(json, "source", function_source_cell(data, function));
}

static void write_edges(struct json *json, const char *key, const struct report_table *table,
			const struct flat_record *record, const struct call_edge_list *edges)
{
	json_begin_array(json, key);
	FOR_EACH(edge, edges) {
		if (!record_has_edge(record, edge))
			continue;
		json_begin_object(json, NULL);
		write_key(json, KEY_IMAGE, row_cell(table, edge->other, KEY_IMAGE));
		write_key(json, KEY_SYMBOL, row_cell(table, edge->other, KEY_SYMBOL));
		write_extras(json, table->data, &table->view,
			     row_value(table, edge->other, KEY_SYMBOL));
		write_weight(json, weight_in_class(edge->weights, record->class));
		json_end_object(json);
	}
	json_end_array(json);
}

static struct error *put_record(const struct flat_record *record, void *context)
{
	struct row_list *rows = context;
	const struct report_table *table = rows->document->table;
	enum view_kind kind = rows->document->view->kind;
	struct json *json = rows->json;

	json_begin_object(json, NULL);
	for (size_t i = 0; i < record->keys->count; i++)
		write_key(json, record->keys->items[i], record_sole_label(record, i));
	write_extras(json, rows->document->data, rows->document->view, record->function);
	if (kind == VIEW_TREE)
		write_count(json, "depth", record->depth);
	write_weight(json, record->weight);
	if (rows->document->view->extras.running_totals) {
		write_count(json, "cumulative_samples", record->running.samples);
		write_count(json, "cumulative_period", record->running.period);
	}
	if (kind != VIEW_FLAT) {
		write_count(json, "total_samples", record->total.samples);
		write_count(json, "total_period", record->total.period);
	}
	if (kind == VIEW_CALLGRAPH) {
		write_edges(json, "callers", table, record, &record->row->callers);
		write_edges(json, "callees", table, record, &record->row->callees);
	}
	json_end_object(json);
	return output_flush_if_full(rows->output);
}

struct error *write_json_report(const struct document *document, struct output *output)
{
	if (document->view->kind == VIEW_DIFF)
		return put_json_diff(document, output);

	const struct dataset *data = document->data;
	struct json json = json_writer(&output->pending, JSON_SPACED);

	json_begin_object(&json, NULL);
	json_set_multiline(&json);
	json_write_u64(&json, "schema", SCHEMA_VERSION);
	json_write_bool(&json, "complete", dataset_is_complete(data));
	json_write_bool(&json, "live", data->live_sessions);
	json_write_bool(&json, "damaged", data->damages.count);
	if (dataset_capture(data))
		json_write_string(&json, "capture", dataset_capture(data));
	write_recording(&json, &data->profile);
	write_totals(&json, data);
	write_events(&json, data);
	write_notes(&json, &data->profile);
	write_problems(&json, document->warnings);
	write_warnings(&json, document->warnings);
	if (document->view->is_inverted)
		json_write_bool(&json, "inverted", true);
	if (document->view->kind != VIEW_FLAT)
		write_truncation(&json, &document->warnings->truncation);

	struct row_list rows = { .document = document, .output = output, .json = &json };
	json_begin_array(&json, "rows");
	json_set_multiline(&json);
	TRY(records_visit(document, put_record, &rows));
	json_end_array(&json);
	json_end_object(&json);
	buffer_put_u8(&output->pending, '\n');
	return NULL;
}
