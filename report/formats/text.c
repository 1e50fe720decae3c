// SPDX-License-Identifier: GPL-3.0-or-later
/* Text in opreport's layouts, to the column, since scripts parse them. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/formats/formats.h"

enum {
	NUMBER_WIDTH = 9,
	NAME_WIDTH = 25,
	CLASS_WIDTH = 17, /* of the summary's samples and percentage together */
};

static const struct {
	const char *heading;
	size_t width;
} columns[KEY_KINDS] = {
	[KEY_EVENT] = { "event", NAME_WIDTH },
	[KEY_PID] = { "pid", NUMBER_WIDTH },
	[KEY_TID] = { "tid", NUMBER_WIDTH },
	[KEY_COMM] = { "comm", 17 },
	[KEY_CPU] = { "cpu", 5 },
	[KEY_CGROUP] = { "cgroup", NAME_WIDTH },
	[KEY_APPLICATION] = { "app name", NAME_WIDTH },
	[KEY_IMAGE] = { "image name", NAME_WIDTH },
	[KEY_SYMBOL] = { "symbol name", NAME_WIDTH },
	[KEY_ADDRESS] = { "vma", 17 },
};

static void put_repeated(struct buffer *out, char character, size_t count)
{
	uint8_t *room = buffer_extend(out, count);
	if (room)
		memset(room, character, count);
}

/* Ends the column that began at `start`, with at least one space. */
static void pad(struct buffer *out, size_t start, size_t width)
{
	size_t characters = 0;
	for (size_t i = start; i < out->bytes.count; i++)
		characters += (out->bytes.items[i] & 0xc0) != 0x80;
	put_repeated(out, ' ', characters < width ? width - characters : 1);
}

/* Always seven characters. */
static void put_percent(struct buffer *out, struct weight part, struct weight whole)
{
	double percent = weight_percent(part, whole);

	if (percent >= 99.99995)
		buffer_put_text(out, "100.000");
	else if (percent >= 0.001)
		buffer_printf(out, "%7.4f", percent);
	else if (percent > 0)
		buffer_printf(out, "%7.1e", percent);
	else
		buffer_put_text(out, "      0");
}

static void put_cell(struct buffer *out, struct cell cell)
{
	if (cell.kind == CELL_NUMBER)
		buffer_printf(out, "%" PRIu64, cell.number);
	else if (cell.kind == CELL_ADDRESS)
		buffer_printf(out, "%08" PRIx64, cell.number);
	else
		text_put_safe(out, cell.label ? cell.label : "-");
}

static void put_text_or(struct buffer *out, const struct profile *profile, string_id id,
			const char *otherwise)
{
	text_put_safe(out, id ? profile_text(profile, id) : otherwise);
}

static void put_preamble(struct buffer *out, const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	const struct profile_run *run = dataset_run(data);

	buffer_put_text(out, "CPU: ");
	put_text_or(out, profile, run->cpu_model, "unknown");
	buffer_printf(out, ", speed %g MHz (estimated)\n", run->cpu_khz / 1000.0);

	FOR_EACH_DEFINED(event, &profile->events) {
		buffer_put_text(out, "Counted ");
		put_text_or(out, profile, event->key.name, "unknown");
		buffer_put_text(out, " events (");
		put_text_or(out, profile, event->description, "No description");
		buffer_printf(out, ") with a unit mask of 0x%02" PRIx32 " (", event->unit_mask);
		put_text_or(out, profile, event->unit_mask_name, "No unit mask");
		buffer_printf(out, ") count %" PRIu64 "\n",
			      dataset_mean_period(data, table_index(&profile->events, event)));
	}
}

/* "name:period", cut to fit. */
static void put_class_title(struct buffer *out, const struct dataset *data, event_id event)
{
	static const char ellipsis[] = "...";
	AUTO_BUFFER struct buffer title = { 0 };
	put_cell(&title, key_cell(data, KEY_EVENT, event));
	buffer_printf(&title, ":%" PRIu64, dataset_mean_period(data, event));
	const char *text = buffer_text(&title);
	out->failed |= title.failed;

	if (strlen(text) <= CLASS_WIDTH) {
		buffer_printf(out, "%*s|", CLASS_WIDTH, text);
		return;
	}
	int length = CLASS_WIDTH - (int)strlen(ellipsis);
	while ((text[length] & 0xc0) == 0x80)
		length--;
	buffer_printf(out, "%.*s%s|", length, text, ellipsis);
}

/* A tab, and then two spaces for each further level. */
static void put_indent(struct buffer *out, size_t depth)
{
	if (depth) {
		buffer_put_u8(out, '\t');
		put_repeated(out, ' ', 2 * (depth - 1));
	}
}

static void put_outline_headings(struct buffer *out, const struct sheet *sheet, size_t depth)
{
	put_indent(out, depth);
	FOR_EACH(class, &sheet->classes)
		put_class_title(out, sheet->data, class->event);
	buffer_put_u8(out, '\n');

	put_indent(out, depth);
	for (size_t i = 0; i < sheet->classes.count; i++)
		buffer_put_text(out, "  samples|      %|");
	buffer_put_u8(out, '\n');

	put_indent(out, depth);
	put_repeated(out, '-', (CLASS_WIDTH + 1) * sheet->classes.count);
	buffer_put_u8(out, '\n');
}

static void end_column(struct buffer *out, size_t start, const struct key_list *keys, size_t index)
{
	if (index + 1 < keys->count)
		pad(out, start, columns[keys->items[index]].width);
	else
		buffer_put_u8(out, '\n');
}

static void put_key_headings(struct buffer *out, const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		size_t start = out->bytes.count;
		buffer_put_text(out, columns[keys->items[i]].heading);
		end_column(out, start, keys, i);
	}
}

static void put_cells(struct buffer *out, const struct sheet *sheet, const struct row *row,
		      const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		size_t start = out->bytes.count;
		put_cell(out, row_cell(sheet, row, keys->items[i]));
		end_column(out, start, keys, i);
	}
}

/* The layout for several levels: each row's children lie indented below it, as shares of it. */
static struct error *put_outline(const struct document *document, struct output *output,
				 const struct row *parent)
{
	const struct sheet *sheet = document->sheet;
	struct buffer *out = &output->pending;

	if (parent->children.count && !document->omits_header)
		put_outline_headings(out, sheet, parent->depth);
	FOR_EACH(child, &parent->children) {
		put_indent(out, parent->depth);
		for (size_t i = 0; i < sheet->classes.count; i++) {
			buffer_printf(out, "%*" PRIu64 " ", NUMBER_WIDTH,
				      (*child)->weights[i].samples);
			put_percent(out, (*child)->weights[i], parent->weights[i]);
			buffer_put_u8(out, ' ');
		}
		put_cells(out, sheet, *child, &sheet->view.levels[parent->depth]);
		TRY(put_outline(document, output, *child));
	}
	return output_spill(output);
}

static void put_weight(struct buffer *out, struct weight part, struct weight whole)
{
	buffer_printf(out, "%-*" PRIu64 " ", NUMBER_WIDTH - 1, part.samples);
	put_percent(out, part, whole);
	buffer_put_text(out, "  ");
}

/* The layout for one level. Events lie side by side, unless each row names its own. */
static struct error *put_list(const struct document *document, struct output *output)
{
	const struct sheet *sheet = document->sheet;
	const struct row *root = sheet_root(sheet);
	const struct key_list *keys = &sheet->view.levels[0];
	bool rows_name_events = key_list_has(keys, KEY_EVENT);
	struct buffer *out = &output->pending;

	if (root->children.count && !document->omits_header) {
		for (size_t i = rows_name_events ? 1 : sheet->classes.count; i > 0; i--)
			buffer_put_text(out, "samples  %        ");
		put_key_headings(out, keys);
	}
	FOR_EACH(child, &root->children) {
		const struct row *row = *child;
		for (size_t i = 0; i < sheet->classes.count; i++) {
			if (!rows_name_events ||
			    row->key.values[KEY_EVENT] == sheet->classes.items[i].event)
				put_weight(out, row->weights[i], root->weights[i]);
		}
		put_cells(out, sheet, row, keys);
		TRY(output_spill(output));
	}
	return NULL;
}

struct error *write_text_report(const struct document *document, struct output *output)
{
	const struct sheet *sheet = document->sheet;

	if (!document->omits_header)
		put_preamble(&output->pending, sheet->data);
	return sheet->view.depth > 1 ? put_outline(document, output, sheet_root(sheet))
				     : put_list(document, output);
}
