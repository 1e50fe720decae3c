// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libbase/clock.h"
#include "libbase/json.h"
#include "libbase/text.h"

#define NOT_COUNTED "Event not counted"

enum {
	SCHEMA_VERSION = 1,
	NAME_GAP = 9,
	ID_WIDTH = 10,
	COUNT_WIDTH = 25,
	MAX_DIGITS = 20,
};

static const struct {
	const char *key;
	const char *phrase;
} scopes[] = {
	[SCOPE_COMMAND] = { "command", NULL },
	[SCOPE_PROCESSES] = { "processes", "the specified process(es)" },
	[SCOPE_THREADS] = { "threads", "the specified thread(s)" },
	[SCOPE_CPUS] = { "cpus", "the specified CPU(s)" },
	[SCOPE_SYSTEM] = { "system", "the whole system" },
};

static double percent_counted(const struct total *total)
{
	return (double)total_share(total) / 100;
}

static void put_last_column(struct buffer *out, const struct total *total)
{
	if (total_is_counted(total))
		buffer_printf(out, "%.2f", percent_counted(total));
	else
		buffer_put_text(out, NOT_COUNTED);
	buffer_put_u8(out, '\n');
}

static void put_timestamp(struct buffer *out, const char *label, uint64_t time, uint64_t interval)
{
	buffer_printf(out, "\n%s%" PRIu64, label, time / SECOND);
	if (interval % SECOND)
		buffer_printf(out, ".%" PRIu64, time % SECOND / (SECOND / 10));
}

static void put_elapsed(struct buffer *out, uint64_t elapsed)
{
	uint64_t seconds = elapsed / SECOND;

	buffer_put_text(out, "\nEvents were actively counted for ");
	if (seconds >= 60)
		buffer_printf(out, " %" PRIu64 " minute%s and %" PRIu64 " seconds.", seconds / 60,
			      seconds >= 120 ? "s" : "", seconds % 60);
	else if (seconds)
		buffer_printf(out, "%.1f seconds.", (double)elapsed / SECOND);
	else
		buffer_printf(out, "%" PRIu64 " nanoseconds.", elapsed);
}

static void put_count_column(struct buffer *out, const struct total *total)
{
	char digits[MAX_DIGITS + 1] = "-";
	if (total_is_counted(total))
		snprintf(digits, sizeof(digits), "%" PRIu64, total_estimate(total));

	int length = (int)strlen(digits);
	for (int i = 0; i < length; i++)
		buffer_printf(out, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
	buffer_printf(out, "%*s", MAX(1, COUNT_WIDTH - length - (length - 1) / 3), "");
}

static double in_units(const struct count_row *row)
{
	return (double)total_estimate(&row->total) * row->event->scale;
}

static void put_units_column(struct buffer *out, const struct count_row *row)
{
	size_t start = out->bytes.count;
	buffer_printf(out, "%.2f %s", in_units(row), row->event->unit);
	buffer_printf(out, "%*s", MAX(1, COUNT_WIDTH - (int)(out->bytes.count - start)), "");
}

static void put_text(struct buffer *out, const struct count_table *table,
		     const struct count_options *options)
{
	bool is_scaled = false;
	int name_width = 0;

	FOR_EACH(row, &table->rows) {
		is_scaled |= total_is_scaled(&row->total);
		name_width = MAX(name_width, (int)strlen(row->event->name) + NAME_GAP);
	}
	if (options->interval)
		put_timestamp(out, "Current time (seconds since epoch): ", table->ended,
			      options->interval);
	else
		put_elapsed(out, table->elapsed);

	buffer_printf(out, "\nEvent counts (%s) for ", is_scaled ? "scaled" : "actual");
	text_escape(out, options->scope == SCOPE_COMMAND ? options->line.operands[0]
							 : scopes[options->scope].phrase);
	buffer_printf(out, ":\n\t%-*s", name_width, "Event");
	if (options->per_cpu || options->per_thread)
		buffer_printf(out, "%-*s", ID_WIDTH, options->per_cpu ? "CPU" : "Task ID");
	buffer_printf(out, "%-*s%% time counted\n", COUNT_WIDTH, "Count");

	FOR_EACH(row, &table->rows) {
		buffer_printf(out, "\t%-*s", name_width, row->event->name);
		if (row->id >= 0)
			buffer_printf(out, "%-*d", ID_WIDTH, row->id);
		if (row->event->unit && total_is_counted(&row->total))
			put_units_column(out, row);
		else
			put_count_column(out, &row->total);
		put_last_column(out, &row->total);
	}
}

static void put_brief(struct buffer *out, const struct count_table *table,
		      const struct count_options *options)
{
	if (options->interval)
		put_timestamp(out, "timestamp,", table->ended, options->interval);
	buffer_put_u8(out, '\n');
	FOR_EACH(row, &table->rows) {
		if (row->id >= 0)
			buffer_printf(out, "%d,", row->id);
		/* The terms of PMU/TERMS/ are separated by commas too. */
		const char *quote = strchr(row->event->name, ',') ? "\"" : "";
		buffer_printf(out, "%s%s%s,", quote, row->event->name, quote);
		if (row->event->unit && total_is_counted(&row->total))
			buffer_printf(out, "%.6f", in_units(row));
		else if (total_is_counted(&row->total))
			buffer_printf(out, "%" PRIu64, total_estimate(&row->total));
		buffer_put_u8(out, ',');
		put_last_column(out, &row->total);
	}
}

static void put_json_row(struct json *json, const struct count_row *row, const char *id_key)
{
	const struct total *total = &row->total;

	json_begin_object(json, NULL);
	json_write_string(json, "event", row->event->name);
	if (row->id >= 0)
		json_write_u64(json, id_key, (uint64_t)row->id);
	if (total_is_counted(total)) {
		json_write_u64(json, "count", total_estimate(total));
		json_write_u64(json, "raw_count", total->raw.value);
	} else {
		json_write_null(json, "count");
		json_write_null(json, "raw_count");
	}
	if (row->event->unit) {
		if (total_is_counted(total))
			json_write_raw(json, "value", "%.6f", in_units(row));
		else
			json_write_null(json, "value");
		json_write_string(json, "unit", row->event->unit);
	}
	json_write_u64(json, "enabled_ns", total->raw.enabled);
	json_write_u64(json, "running_ns", total->raw.running);
	json_write_bool(json, "scaled", total_is_scaled(total));
	json_write_bool(json, "kernel_hidden", row->event->kernel_refused);
	json_write_raw(json, "percent_counted", "%.2f", percent_counted(total));
	json_end_object(json);
}

static void put_json(struct buffer *out, const struct count_table *table,
		     const struct count_options *options)
{
	struct json json = json_writer(out, JSON_COMPACT);

	json_begin_object(&json, NULL);
	json_write_u64(&json, "schema", SCHEMA_VERSION);
	json_write_string(&json, "scope", scopes[options->scope].key);
	json_begin_array(&json, "command");
	for (size_t i = 0; i < options->line.operand_count; i++)
		json_write_string(&json, NULL, options->line.operands[i]);
	json_end_array(&json);
	json_write_raw(&json, "timestamp", "%" PRIu64 ".%03" PRIu64, table->ended / SECOND,
		       table->ended % SECOND / MILLISECOND);
	json_write_u64(&json, "elapsed_ns", table->elapsed);
	json_begin_array(&json, "counts");
	FOR_EACH(row, &table->rows)
		put_json_row(&json, row, options->per_cpu ? "cpu" : "tid");
	json_end_array(&json);
	json_end_object(&json);
	buffer_put_u8(out, '\n');
}

void layout_put(struct buffer *out, const struct count_table *table,
		const struct count_options *options)
{
	switch (options->format) {
	case FORMAT_TEXT:
		put_text(out, table, options);
		break;
	case FORMAT_BRIEF:
		put_brief(out, table, options);
		break;
	case FORMAT_JSON:
		put_json(out, table, options);
		break;
	}
}
