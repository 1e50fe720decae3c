// SPDX-License-Identifier: GPL-3.0-or-later
/* CSV as in RFC 4180, with Unix line ends. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/formats/formats.h"
#include "report/formats/records.h"

/* A spreadsheet takes such a field for a formula, even in quotes, unless an apostrophe leads. */
static bool starts_formula(const char *text)
{
	return strspn(text + strspn(text, " "), "=+-@") > 0;
}

static void put_field(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	if (starts_formula(text))
		buffer_put_u8(&safe, '\'');
	text_put_safe(&safe, text);
	const char *field = buffer_text(&safe);
	out->failed |= safe.failed;

	/* In many locales a semicolon parts fields too. */
	if (!strpbrk(field, ",;\"")) {
		buffer_put_text(out, field);
		return;
	}
	buffer_put_u8(out, '"');
	for (; *field; field++) {
		if (*field == '"')
			buffer_put_u8(out, '"');
		buffer_put_u8(out, (uint8_t)*field);
	}
	buffer_put_u8(out, '"');
}

static void put_cell(struct buffer *out, struct cell cell)
{
	if (cell.kind == CELL_NUMBER)
		buffer_printf(out, "%" PRIu64, cell.number);
	else if (cell.kind == CELL_ADDRESS)
		buffer_printf(out, "0x%" PRIx64, cell.number);
	else if (cell.label)
		put_field(out, cell.text ? cell.text : cell.label);
}

static struct error *put_record(const struct record *record, void *context)
{
	struct output *output = context;

	for (size_t i = 0; i < record->keys->count; i++) {
		put_cell(&output->pending, record->cells[i]);
		buffer_put_u8(&output->pending, ',');
	}
	buffer_printf(&output->pending, "%" PRIu64 ",%" PRIu64 ",%.4f\n", record->weight.samples,
		      record->weight.period, record->percent);
	return output_spill(output);
}

struct error *write_csv_report(const struct document *document, struct output *output)
{
	if (!document->omits_header) {
		struct key_list keys = record_keys(document->sheet);
		for (size_t i = 0; i < keys.count; i++)
			buffer_printf(&output->pending, "%s,", key_name(keys.items[i]));
		buffer_put_text(&output->pending, "samples,period,percent\n");
	}
	return records_visit(document->sheet, put_record, output);
}
