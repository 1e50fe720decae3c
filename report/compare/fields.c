// SPDX-License-Identifier: GPL-3.0-or-later
/* A comparison for programs. CSV and JSON have the same fields, from one list. */
#include <math.h>

#include "libbase/text.h"
#include "report/compare/comparison.h"
#include "report/formats/formats.h"
#include "report/formats/json_value.h"

enum {
	SCHEMA_VERSION = 1,
	FIELDS = 10,
};

struct field_list {
	struct field {
		const char *name;
		long double value; /* wide enough for any count; NAN if there is none */
		int digits;
	} items[FIELDS];
	size_t count;
};

static struct field_list list_fields(const struct comparison *comparison,
				     const struct change *change)
{
	struct figures figures = comparison_figures(comparison, change);
	struct weight before = change->weights[SIDE_BEFORE];
	struct weight after = change->weights[SIDE_AFTER];

	return (struct field_list){
		{
			{ "before_samples", (long double)before.samples, 0 },
			{ "before_period", (long double)before.period, 0 },
			{ "before_percent", figures.shares[SIDE_BEFORE], 4 },
			{ "after_samples", (long double)after.samples, 0 },
			{ "after_period", (long double)after.period, 0 },
			{ "after_percent", figures.shares[SIDE_AFTER], 4 },
			{ "share_change_points", figures.share_points, 4 },
			{ "share_change_percent", figures.share_ratio, 4 },
			{ "cost_change", figures.cost, 0 },
			{ "cost_change_percent", figures.cost_ratio, 4 },
		},
		FIELDS,
	};
}

static void put_number(struct buffer *out, const struct field *field, const char *absent)
{
	if (isnan(field->value))
		buffer_printf(out, "%s,", absent);
	else
		buffer_printf(out, "%.*Lf,", field->digits, field->value);
}

struct error *comparison_write_csv(const struct comparison *comparison, bool has_header,
				   struct output *output)
{
	struct buffer *out = &output->pending;
	struct field_list fields = list_fields(comparison, &comparison->total);

	if (has_header) {
		FOR_EACH(key, &comparison->keys)
			buffer_printf(out, "%s,", key_name(*key));
		FOR_EACH(field, &fields)
			buffer_printf(out, "%s,", field->name);
		buffer_put_text(out, "verdict\n");
	}
	FOR_EACH(row, &comparison->shown) {
		const struct change *change = &comparison->changes.items[*row];
		FOR_EACH(key, &comparison->keys) {
			csv_put_text(out, comparison_cell(comparison, *row, *key).text);
			buffer_put_u8(out, ',');
		}
		fields = list_fields(comparison, change);
		FOR_EACH(field, &fields)
			put_number(out, field, "");
		buffer_printf(out, "%s\n", verdict_name(change->verdict));
		TRY(output_spill(output));
	}
	return NULL;
}

/* Ends the object that it fills. */
static void put_json_change(struct buffer *out, const struct comparison *comparison,
			    const struct change *change)
{
	struct field_list fields = list_fields(comparison, change);
	FOR_EACH(field, &fields) {
		buffer_printf(out, "\"%s\": ", field->name);
		put_number(out, field, "null");
		buffer_put_u8(out, ' ');
	}
	buffer_printf(out, "\"verdict\": \"%s\"}", verdict_name(change->verdict));
}

static void put_json_side(struct buffer *out, const struct pair *pair, enum side side)
{
	const struct pair_side *own = &pair->sides[side];
	const char *separator = "";

	buffer_printf(out, ",\n  \"%s\": {\"complete\": %s, \"caveats\": [", side_name(side),
		      dataset_is_complete(&own->data) ? "true" : "false");
	FOR_EACH(line, &own->caveats.lines.strings) {
		buffer_put_text(out, separator);
		json_put_text(out, line->text);
		separator = ", ";
	}
	buffer_printf(out, "], \"cost_scale\": %.6f}", gaps_scale(&pair->gaps[side]));
}

struct error *comparison_write_json(const struct comparison *comparison, struct output *output)
{
	struct buffer *out = &output->pending;

	buffer_printf(out, "{\n  \"schema\": %d,\n  \"event\": ", SCHEMA_VERSION);
	json_put_text(out, pair_event_name(comparison->pair, SIDE_AFTER));
	put_json_side(out, comparison->pair, SIDE_BEFORE);
	put_json_side(out, comparison->pair, SIDE_AFTER);
	buffer_put_text(out, ",\n  \"total\": {");
	put_json_change(out, comparison, &comparison->total);
	buffer_put_text(out, ",\n  \"rows\": [");

	FOR_EACH(row, &comparison->shown) {
		buffer_put_text(out, row == comparison->shown.items ? "\n    {" : ",\n    {");
		FOR_EACH(key, &comparison->keys) {
			struct cell cell = comparison_cell(comparison, *row, *key);
			buffer_printf(out, "\"%s\": ", key_name(*key));
			if (cell.kind == CELL_ABSENT)
				buffer_put_text(out, "null, \"label\": ");
			json_put_text(out, cell.text);
			buffer_put_text(out, ", ");
		}
		put_json_change(out, comparison, &comparison->changes.items[*row]);
		TRY(output_spill(output));
	}
	buffer_put_text(out, "\n  ]\n}\n");
	return NULL;
}
