// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Text in opreport's layouts. In a pipe or a file the columns match exactly, because scripts parse
 * them. On a terminal, the columns of names are fitted to its width.
 */
#include <inttypes.h>

#include "report/data/wall_time.h"
#include "report/formats/fitted_text.h"
#include "report/formats/list_columns.h"
#include "report/formats/records.h"
#include "report/formats/terminal_tree.h"
#include "report/formats/text_parts.h"

enum {
	RULE_WIDTH = 79,
	RUNNING_WIDTH = 14,
	SHARE_WIDTH = 9,
	RUNNING_SHARE_WIDTH = 11,
	EDGE_INDENT = 2,
	MIN_FITTED_WIDTH = 10, /* of the last column; with less room, the line wraps */
	MIN_NAME_WIDTH = 32,   /* the same under OProfile's names */
	SHORT_ADDRESS = 8,     /* digits */
	LONG_ADDRESS = 16,
};

#define SELF_MARK " [self]"

struct page {
	const struct document *document;
	const struct view *view;
	const struct report_table *table;
	struct output *output;
	struct buffer *out;
	struct terminal terminal;
	struct list_columns columns; /* only if the terminal is present */
	int address_digits;
	struct weight *running_rows; /* by class */
	struct weight *running_details;
};

static void page_deinit(struct page *page)
{
	list_columns_deinit(&page->columns);
}

static size_t column_width(const struct page *page, enum key key)
{
	return page->terminal.is_present ? page->columns.widths[key] : text_columns[key].width;
}

static bool is_wall_class(const struct report_table *table, size_t class)
{
	return event_is_wall(&table->data->profile, table->classes.items[class].values[KEY_EVENT]);
}

static void put_share(const struct page *page, struct weight part, struct weight total)
{
	enum text_style style = share_style(weight_percent(part, total));

	terminal_begin_style(&page->terminal, page->out, style);
	put_percent(page->out, part, total);
	terminal_end_style(&page->terminal, page->out, style);
}

/* A tab, and then two spaces for each further level. */
static void put_indent(struct buffer *out, size_t depth)
{
	if (depth) {
		buffer_put_u8(out, '\t');
		put_repeated(out, ' ', 2 * (depth - 1));
	}
}

static void put_outline_headings(struct buffer *out, const struct report_table *table, size_t depth)
{
	put_indent(out, depth);
	FOR_EACH(class, &table->classes)
		put_class_title(out, table, class);
	buffer_put_u8(out, '\n');

	put_indent(out, depth);
	for (size_t i = 0; i < table->classes.count; i++)
		buffer_put_text(out, is_wall_class(table, i) ? "     time|      %|"
							     : "  samples|      %|");
	buffer_put_u8(out, '\n');

	put_indent(out, depth);
	put_repeated(out, '-', (CLASS_WIDTH + 1) * table->classes.count);
	buffer_put_u8(out, '\n');
}

static void put_column(struct buffer *out, struct cell cell, size_t width)
{
	size_t start = out->bytes.count;
	put_text_cell(out, cell);
	pad_column(out, start, width);
}

/* Each class of `table` gets its own columns. If it is NULL, there is one set of columns. */
static void put_headings(const struct page *page, const struct report_table *table,
			 const struct key_list *keys)
{
	const struct view *view = page->view;
	struct buffer *out = page->out;

	terminal_begin_style(&page->terminal, out, STYLE_HEADING);
	if (view->extras.starts)
		buffer_printf(out, "%-*s ", page->address_digits,
			      text_columns[KEY_ADDRESS].heading);
	for (size_t i = 0; i < (table ? table->classes.count : 1); i++) {
		bool is_time = table ? is_wall_class(table, i)
				     : wall_time_is_selected(page->document->data);
		const char *amount = is_time ? "time" : "samples";
		if (view->extras.running_totals)
			buffer_printf(out, "%-8s cum. %-8s %%        cum. %%     ", amount, amount);
		else
			buffer_printf(out, "%-8s %%        ", amount);
		if (view->kind == VIEW_INCLUSIVE || view->kind == VIEW_TREE)
			buffer_put_text(out, "total    total %  ");
	}
	if (view->extras.sources)
		buffer_printf(out, "%-*s", (int)column_width(page, KEY_LINE),
			      text_columns[KEY_LINE].heading);
	for (size_t i = 0; i < keys->count; i++) {
		enum key key = keys->items[i];
		buffer_printf(out, "%-*s", i + 1 < keys->count ? (int)column_width(page, key) : 0,
			      text_columns[key].heading);
	}
	terminal_end_style(&page->terminal, out, STYLE_HEADING);
	buffer_put_u8(out, '\n');
}

/* Under OProfile's names, only a function's name at the end of a line is shortened. */
static void put_last_name(const struct page *page, struct cell cell, size_t tail)
{
	struct buffer *out = page->out;
	const char *mark = cell.is_inlined ? INLINED_MARK : "";
	size_t after = tail + strlen(mark);
	size_t room = MAX(terminal_room_left(&page->terminal, out), after + MIN_NAME_WIDTH) - after;

	put_fitted_name(out, cell.label, room);
	buffer_put_text(out, mark);
}

static void put_key(const struct page *page, const struct key_list *keys, size_t index,
		    struct cell cell, size_t tail)
{
	if (index + 1 < keys->count)
		put_column(page->out, cell, text_columns[keys->items[index]].width);
	else if (key_is_function(keys->items[index]) && page->terminal.width && !page->out->failed)
		put_last_name(page, cell, tail);
	else
		put_text_cell(page->out, cell);
}

/* The columns that the last cell of a line may take, if `tail` more follow it. */
static size_t last_room(const struct page *page, size_t tail)
{
	return MAX(terminal_room_left(&page->terminal, page->out), tail + MIN_FITTED_WIDTH) - tail;
}

static void put_fitted_key(const struct page *page, const struct row *row, enum key key,
			   bool is_last, size_t tail)
{
	struct buffer *out = page->out;
	size_t start = out->bytes.count;
	size_t room = is_last ? last_room(page, tail) : column_width(page, key) - COLUMN_GAP;

	if (key_is_function(key))
		short_names_put(&page->columns.names, list_columns_function(page->table, row, key),
				room, out);
	else
		put_fitted_cell(out, key, row_cell(page->table, row, key), room);
	if (!is_last)
		pad_column(out, start, column_width(page, key));
}

static void put_keys(const struct page *page, const struct row *row, const char *tail)
{
	const struct key_list *keys = &page->view->levels[row->depth - 1];

	for (size_t i = 0; i < keys->count; i++) {
		if (page->terminal.is_present)
			put_fitted_key(page, row, keys->items[i], i + 1 == keys->count,
				       strlen(tail));
		else
			put_key(page, keys, i, row_cell(page->table, row, keys->items[i]),
				strlen(tail));
	}
	buffer_put_text(page->out, tail);
	buffer_put_u8(page->out, '\n');
}

/* The totals that the percentages of `parent`'s children are relative to. */
static struct weight_list totals_below(const struct page *page, const struct row *parent)
{
	return page->view->extras.global_shares ? report_table_root(page->table)->weights
						: parent->totals;
}

/* The layout of a summary: each row's children lie indented below it. */
static struct error *put_outline(const struct page *page, const struct row *parent)
{
	const struct report_table *table = page->table;
	struct buffer *out = page->out;

	if (parent->children.count && !page->document->omits_header)
		put_outline_headings(out, table, parent->depth);
	FOR_EACH(child, &parent->children) {
		put_indent(out, parent->depth);
		for (size_t i = 0; i < table->classes.count; i++) {
			struct weight weight = weight_in_class((*child)->weights, i);
			put_amount(out, weight, is_wall_class(table, i), NUMBER_WIDTH);
			buffer_put_u8(out, ' ');
			put_share(page, weight, weight_in_class(totals_below(page, parent), i));
			buffer_put_u8(out, ' ');
		}
		put_keys(page, *child, "");
		TRY(put_outline(page, *child));
	}
	return output_flush_if_full(page->output);
}

/* If `running` is not NULL, this adds `part` to it, and shows the running total too. */
static void put_weight(const struct page *page, bool is_time, struct weight part,
		       struct weight total, struct weight *running)
{
	struct buffer *out = page->out;

	put_amount_column(out, part, is_time, NUMBER_WIDTH);
	if (running) {
		weight_add(running, part);
		put_amount_column(out, *running, is_time, RUNNING_WIDTH);
	}
	put_share(page, part, total);
	buffer_put_text(out, "  ");
	if (running) {
		put_percent(out, *running, total);
		buffer_put_text(out, "    ");
	}
}

/* Classes lie side by side, unless each row names its own event. */
static void put_weights(const struct page *page, const struct call_edge *line,
			struct weight_list totals, struct weight *running)
{
	const struct report_table *table = page->table;
	const struct row *row = line->other;

	for (size_t i = 0; i < table->classes.count; i++) {
		if (key_list_has(&page->view->levels[0], KEY_EVENT) &&
		    row_value(table, row, KEY_EVENT) != table->classes.items[i].values[KEY_EVENT])
			continue;
		struct weight total = weight_in_class(totals, i);
		bool is_time = is_wall_class(table, i);
		put_weight(page, is_time, weight_in_class(line->weights, i), total,
			   page->view->extras.running_totals ? &running[i] : NULL);
		if (page->view->kind == VIEW_INCLUSIVE)
			put_weight(page, is_time, weight_in_class(row->totals, i), total, NULL);
	}
}

static void put_address(const struct page *page, struct cell cell)
{
	if (cell.kind == CELL_ADDRESS)
		buffer_printf(page->out, "%0*" PRIx64 " ", page->address_digits, cell.number);
	else
		buffer_printf(page->out, "%-*s ", page->address_digits, "-");
}

static void put_start(const struct page *page, function_id function)
{
	if (page->view->extras.starts)
		put_address(page, function_start_cell(page->document->data, function));
}

static void put_source(const struct page *page, function_id function)
{
	if (!page->view->extras.sources)
		return;

	struct cell cell = function_source_cell(page->document->data, function);
	size_t start = page->out->bytes.count;
	if (page->terminal.is_present)
		put_fitted_cell(page->out, KEY_LINE, cell,
				column_width(page, KEY_LINE) - COLUMN_GAP);
	else
		put_text_cell(page->out, cell);
	pad_column(page->out, start, column_width(page, KEY_LINE));
}

static void put_detail_source(const struct page *page, const struct row *detail)
{
	struct cell cell = key_cell(page->table->data, KEY_LINE, detail->line);

	if (page->terminal.is_present)
		put_fitted_cell(page->out, KEY_LINE, cell, last_room(page, 0));
	else
		put_text_cell(page->out, cell);
}

static struct error *put_line(const struct page *page, const struct call_edge *line,
			      struct weight_list totals)
{
	function_id function = row_value(page->table, line->other, KEY_SYMBOL);

	put_start(page, function);
	put_weights(page, line, totals, page->running_rows);
	put_source(page, function);
	put_keys(page, line->other, line->is_self ? SELF_MARK : "");
	return output_flush_if_full(page->output);
}

static struct error *put_details(const struct page *page, const struct row *function)
{
	struct buffer *out = page->out;

	memset(page->running_details, 0, page->table->classes.count * sizeof(struct weight));
	FOR_EACH(child, &function->children) {
		buffer_put_text(out, "  ");
		put_address(page, row_cell(page->table, *child, KEY_ADDRESS));
		put_weights(page,
			    &(struct call_edge){ .other = *child, .weights = (*child)->weights },
			    totals_below(page, function), page->running_details);
		if (page->view->extras.sources)
			put_detail_source(page, *child);
		while (out->bytes.count && out->bytes.items[out->bytes.count - 1] == ' ')
			out->bytes.count--;
		buffer_put_u8(out, '\n');
		TRY(output_flush_if_full(page->output));
	}
	return NULL;
}

static void put_rule(const struct page *page)
{
	size_t width = page->terminal.width;
	put_repeated(page->out, '-', width ? MIN(width, RULE_WIDTH) : RULE_WIDTH);
	buffer_put_u8(page->out, '\n');
}

/* The heaviest caller and callee stand next to the row. Outside a call graph, it has none. */
static struct error *put_entry(const struct page *page, const struct row *row)
{
	for (size_t i = row->callers.count; i > 0; i--) {
		buffer_put_text(page->out, "  ");
		TRY(put_line(page, &row->callers.items[i - 1], totals_below(page, row)));
	}
	TRY(put_line(page, &(struct call_edge){ .other = row, .weights = row->weights },
		     report_table_root(page->table)->weights));
	TRY(put_details(page, row));
	FOR_EACH(callee, &row->callees) {
		buffer_put_text(page->out, "  ");
		TRY(put_line(page, callee, totals_below(page, row)));
	}
	if (page->view->kind == VIEW_CALLGRAPH)
		put_rule(page);
	return NULL;
}

/* The columns that the numbers of a list leave for its text. */
static size_t text_room(const struct page *page)
{
	const struct view *view = page->view;
	size_t classes = key_list_has(&view->levels[0], KEY_EVENT) ? 1 : page->table->classes.count;
	size_t weight = NUMBER_WIDTH + SHARE_WIDTH;
	size_t used =
		classes * ((view->kind == VIEW_INCLUSIVE ? 2 * weight : weight) +
			   (view->extras.running_totals ? RUNNING_WIDTH + RUNNING_SHARE_WIDTH : 0));

	used += view->extras.starts ? (size_t)page->address_digits + 1 : 0;
	used += view->kind == VIEW_CALLGRAPH ? EDGE_INDENT + strlen(SELF_MARK) : 0;
	return MAX(terminal_room(&page->terminal), used + MIN_FITTED_WIDTH) - used;
}

/* The layout for one level, and any details. */
static struct error *put_list(struct page *page)
{
	const struct report_table *table = page->table;
	const struct row *root = report_table_root(table);
	const struct key_list *keys = &table->view.levels[0];

	AUTO_FREE struct weight *running = calloc(2 * table->classes.count + 1, sizeof(*running));
	TRY_ALLOC(running);
	page->running_rows = running;
	page->running_details = running + table->classes.count;
	if (page->terminal.is_present)
		TRY(list_columns_fit(&page->columns, table, text_room(page)));

	if (root->children.count && !page->document->omits_header) {
		put_headings(page, key_list_has(keys, KEY_EVENT) ? NULL : table, keys);
		if (table->view.kind == VIEW_CALLGRAPH)
			put_rule(page);
	}
	FOR_EACH(child, &root->children) {
		row_prefetch_after(table, child);
		TRY(put_entry(page, *child));
	}
	return NULL;
}

static struct error *put_call(const struct flat_record *record, void *context)
{
	const struct page *page = context;
	bool is_time = event_is_wall(&page->document->data->profile, record->event);

	put_start(page, record->function);
	put_weight(page, is_time, record->weight, record->class_total, NULL);
	put_weight(page, is_time, record->total, record->class_total, NULL);
	put_source(page, record->function);
	for (size_t i = 0; i < record->keys->count; i++) {
		if (key_is_function(record->keys->items[i]))
			record_put_indent(page->out, record);
		put_key(page, record->keys, i, record->cells[i], 0);
	}
	buffer_put_u8(page->out, '\n');
	return output_flush_if_full(page->output);
}

static struct error *put_tree(struct page *page)
{
	struct key_list keys = record_keys(page->document);

	if (page->document->tree->roots.count && !page->document->omits_header)
		put_headings(page, NULL, &keys);
	return records_visit(page->document, put_call, page);
}

/* A stack view may show any function that has been named, so all of their addresses count. */
static int count_address_digits(const struct document *document)
{
	const struct names *names = &document->data->names;
	uint64_t bits = 0;

	if (!document->view->extras.starts)
		return SHORT_ADDRESS;
	if (document->view->kind != VIEW_FLAT) {
		FOR_EACH(function, &names->functions)
			bits |= function->key.start.value;
	} else {
		const struct report_table *table = document->table;
		FOR_EACH(row, &table->order) {
			bits |= names_function(names, row_value(table, *row, KEY_SYMBOL))
					->key.start.value;
			bits |= row_cell(table, *row, KEY_ADDRESS).number;
		}
	}
	return bits > UINT32_MAX ? LONG_ADDRESS : SHORT_ADDRESS;
}

struct error *write_text_report(const struct document *document, struct output *output)
{
	const struct view *view = document->view;
	if (view->kind == VIEW_DIFF)
		return put_text_diff(document, output);
	if (view->kind == VIEW_THREADS)
		return put_text_threads(document, output);

	struct terminal terminal = terminal_for_dataset(document->data, output->fd);
	if (view->kind == VIEW_TREE && terminal.is_present)
		return put_terminal_tree(document, &terminal, output);

	CLEANUP(page_deinit)
	struct page page = {
		.document = document,
		.view = view,
		.table = document->table,
		.output = output,
		.out = &output->pending,
		.terminal = terminal,
		.address_digits = count_address_digits(document),
	};

	if (!document->omits_header) {
		put_fitted_preamble(page.out, document->data, &terminal);
		if (view->column_keys.count)
			put_class_legend(page.out, document->table);
	}
	if (view->kind == VIEW_TREE)
		return put_tree(&page);
	return view->is_summary ? put_outline(&page, report_table_root(page.table))
				: put_list(&page);
}
