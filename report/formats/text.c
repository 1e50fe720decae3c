// SPDX-License-Identifier: GPL-3.0-or-later
/* Text in opreport's layouts, to the column, since scripts parse them. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/formats/records.h"
#include "report/formats/text_parts.h"

enum {
	NUMBER_WIDTH = 9,
	NAME_WIDTH = 25,
	CLASS_WIDTH = 17, /* of the summary's samples and percentage together */
	RULE_WIDTH = 79,
	DEEPEST_INDENT = 64, /* in levels of a tree */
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
	[KEY_LINE] = { "linenr info", 28 },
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

void put_percent(struct buffer *out, struct weight part, struct weight whole)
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

	if (cell.is_inlined)
		buffer_put_text(out, " (inlined)");
	if (cell.within) {
		buffer_put_text(out, " (in ");
		text_put_safe(out, cell.within);
		buffer_put_u8(out, ')');
	}
}

static void put_text_or(struct buffer *out, const struct profile *profile, string_id id,
			const char *otherwise)
{
	text_put_safe(out, id ? profile_text(profile, id) : otherwise);
}

void put_preamble(struct buffer *out, const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	const struct profile_run *run = dataset_run(data);

	buffer_put_text(out, "CPU: ");
	put_text_or(out, profile, run->cpu_model, "unknown");
	buffer_printf(out, ", speed %g MHz (estimated)\n", (double)run->cpu_khz / 1000);

	FOR_EACH_DEFINED(event, &profile->events) {
		if (!data->event_is_selected[table_index(&profile->events, event)])
			continue;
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

/* Such as "tid:812 cpu:1". */
static void put_splits(struct buffer *out, const struct sheet *sheet,
		       const struct sample_class *class)
{
	FOR_EACH(key, &sheet->view.splits) {
		buffer_printf(out, "%s%s:", key > sheet->view.splits.items ? " " : "",
			      key_name(*key));
		put_cell(out, key_cell(sheet->data, *key, class->values[*key]));
	}
}

/* Says what each pair of columns holds, in opreport's words. */
static void put_class_legend(struct buffer *out, const struct sheet *sheet)
{
	FOR_EACH(class, &sheet->classes) {
		const uint32_t *values = class->values;
		bool has_thread = key_list_has(&sheet->view.splits, KEY_TID);
		buffer_put_text(out, has_thread ? "Processes with a thread ID of " : "Samples");
		if (has_thread)
			put_cell(out, key_cell(sheet->data, KEY_TID, values[KEY_TID]));
		if (key_list_has(&sheet->view.splits, KEY_CPU)) {
			buffer_put_text(out, " on CPU ");
			put_cell(out, key_cell(sheet->data, KEY_CPU, values[KEY_CPU]));
		}
		if (sheet->data->profile.events.count > 2) {
			buffer_put_text(out, ", of ");
			put_cell(out, key_cell(sheet->data, KEY_EVENT, values[KEY_EVENT]));
		}
		buffer_put_u8(out, '\n');
	}
}

/* The splits, or else "name:period", cut to fit. */
static void put_class_title(struct buffer *out, const struct sheet *sheet,
			    const struct sample_class *class)
{
	static const char ellipsis[] = "...";
	event_id event = class->values[KEY_EVENT];
	AUTO_BUFFER struct buffer title = { 0 };
	if (sheet->view.splits.count) {
		put_splits(&title, sheet, class);
	} else {
		put_cell(&title, key_cell(sheet->data, KEY_EVENT, event));
		buffer_printf(&title, ":%" PRIu64, dataset_mean_period(sheet->data, event));
	}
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
		put_class_title(out, sheet, class);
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
}

static void put_headings(struct buffer *out, const struct view *view, size_t classes,
			 const struct key_list *keys)
{
	for (size_t i = 0; i < classes; i++) {
		buffer_put_text(out, "samples  %        ");
		if (view->kind == VIEW_INCLUSIVE || view->kind == VIEW_TREE)
			buffer_put_text(out, "total    total %  ");
	}
	for (size_t i = 0; i < keys->count; i++) {
		size_t start = out->bytes.count;
		buffer_put_text(out, columns[keys->items[i]].heading);
		end_column(out, start, keys, i);
	}
	buffer_put_u8(out, '\n');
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
		buffer_put_u8(out, '\n');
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

/* Classes lie side by side, unless each row names its own event. */
static void put_line(struct buffer *out, const struct sheet *sheet, const struct link *line,
		     const struct weight *wholes)
{
	const struct key_list *keys = &sheet->view.levels[0];
	const struct row *row = line->other;

	for (size_t i = 0; i < sheet->classes.count; i++) {
		if (key_list_has(keys, KEY_EVENT) &&
		    row->key.values[KEY_EVENT] != sheet->classes.items[i].values[KEY_EVENT])
			continue;
		put_weight(out, line->weights[i], wholes[i]);
		if (sheet->view.kind == VIEW_INCLUSIVE)
			put_weight(out, row->totals[i], wholes[i]);
	}
	put_cells(out, sheet, row, keys);
	buffer_put_text(out, line->is_self ? " [self]\n" : "\n");
}

static void put_rule(struct buffer *out)
{
	put_repeated(out, '-', RULE_WIDTH);
	buffer_put_u8(out, '\n');
}

/* The heaviest caller and callee stand next to the row. Outside a call graph, it has none. */
static void put_entry(struct buffer *out, const struct sheet *sheet, const struct row *row)
{
	for (size_t i = row->callers.count; i > 0; i--) {
		buffer_put_text(out, "  ");
		put_line(out, sheet, &row->callers.items[i - 1], row->totals);
	}
	put_line(out, sheet, &(struct link){ .other = row, .weights = row->weights },
		 sheet_root(sheet)->weights);
	FOR_EACH(callee, &row->callees) {
		buffer_put_text(out, "  ");
		put_line(out, sheet, callee, row->totals);
	}
	if (sheet->view.kind == VIEW_CALLGRAPH)
		put_rule(out);
}

/* The layout for one level. */
static struct error *put_list(const struct document *document, struct output *output)
{
	const struct sheet *sheet = document->sheet;
	const struct row *root = sheet_root(sheet);
	const struct key_list *keys = &sheet->view.levels[0];
	struct buffer *out = &output->pending;

	if (root->children.count && !document->omits_header) {
		put_headings(out, &sheet->view,
			     key_list_has(keys, KEY_EVENT) ? 1 : sheet->classes.count, keys);
		if (sheet->view.kind == VIEW_CALLGRAPH)
			put_rule(out);
	}
	FOR_EACH(child, &root->children) {
		put_entry(out, sheet, *child);
		TRY(output_spill(output));
	}
	return NULL;
}

/* Past some depth a number takes over, or a long recursion would print megabytes of spaces. */
static void put_call_indent(struct buffer *out, size_t depth)
{
	put_repeated(out, ' ', 2 * MIN(depth, DEEPEST_INDENT));
	if (depth > DEEPEST_INDENT)
		buffer_printf(out, "[%zu] ", depth);
}

static struct error *put_call(const struct record *record, void *context)
{
	struct output *output = context;
	struct buffer *out = &output->pending;

	put_weight(out, record->weight, record->whole);
	put_weight(out, record->total, record->whole);
	for (size_t i = 0; i < record->keys->count; i++) {
		size_t start = out->bytes.count;
		if (record->keys->items[i] == KEY_SYMBOL)
			put_call_indent(out, record->depth);
		put_cell(out, record->cells[i]);
		end_column(out, start, record->keys, i);
	}
	buffer_put_u8(out, '\n');
	return output_spill(output);
}

static struct error *put_tree(const struct document *document, struct output *output)
{
	struct key_list keys = record_keys(document);

	if (document->tree->roots.count && !document->omits_header)
		put_headings(&output->pending, document->view, 1, &keys);
	return records_visit(document, put_call, output);
}

struct error *write_text_report(const struct document *document, struct output *output)
{
	const struct view *view = document->view;

	if (!document->omits_header) {
		put_preamble(&output->pending, document->data);
		if (view->splits.count)
			put_class_legend(&output->pending, document->sheet);
	}
	if (view->kind == VIEW_TREE)
		return put_tree(document, output);
	return view->depth > 1 ? put_outline(document, output, sheet_root(document->sheet))
			       : put_list(document, output);
}
