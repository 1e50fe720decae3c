// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/draw.h"

#include <curses.h>
#include <inttypes.h>

#include "libbase/text.h"
#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/formats/fitted_text.h"
#include "report/formats/text_parts.h"
#include "report/names/elide.h"
#include "report/names/short_names.h"

enum {
	HEADER_LINES = 3,
	PERCENT_COLUMNS = 8,
	AMOUNT_COLUMNS = 9,
	MIN_NAME_COLUMNS = 24,
	MIN_COLUMNS_FOR_IMAGES = 70,
	WIDE_COLUMNS = 100,
	SCROLL_MARGIN = 2,
};

struct painter {
	struct browser *browser;
	struct page *page;
	bool is_time;
	bool has_self;
	bool has_total;
	bool has_amount;
	int text_start;	 /* the column of a row's text */
	int image_start; /* and of its image; beyond the screen if there is none */
	struct buffer line;
	struct buffer safe;
	struct short_names short_names; /* of the rows in view */
};

static void painter_deinit(struct painter *painter)
{
	buffer_deinit(&painter->line);
	buffer_deinit(&painter->safe);
	short_names_deinit(&painter->short_names);
}

/* A style's number is that of its colour pair. */
void draw_use_colours(void)
{
	if (!has_colors() || start_color() == ERR || use_default_colors() == ERR)
		return;
	init_pair(STYLE_HOT, COLOR_RED, -1);
	init_pair(STYLE_WARM, COLOR_GREEN, -1);
	init_pair(STYLE_SOURCE, COLOR_CYAN, -1);
}

static const char *escaped(struct painter *painter, const char *text)
{
	buffer_clear(&painter->safe);
	text_escape(&painter->safe, text);
	return buffer_text(&painter->safe);
}

/* Paints and empties painter->line. insstr() cuts it at the edge, where addstr() would wrap. */
static void paint(struct painter *painter, int y, int x, attr_t style)
{
	if (move(y, x) != ERR) {
		clrtoeol();
		attrset((int)style);
		insstr(escaped(painter, buffer_text(&painter->line)));
		attrset(A_NORMAL);
	}
	buffer_clear(&painter->line);
}

static void paint_summary(struct painter *painter)
{
	const struct browser *browser = painter->browser;
	const struct profile *profile = &browser->data->profile;
	struct recording_summary summary = recording_summarize(profile);
	struct buffer *line = &painter->line;

	if (browser->has_ended)
		buffer_put_text(line, "ENDED  ");
	else if (browser->is_paused || browser->is_stale)
		buffer_put_text(line, browser->is_paused ? "PAUSED  " : "DELAYED  ");
	put_amount(line, browser->index.event_total, painter->is_time, 0);
	buffer_printf(
		line, " %sof %s", painter->is_time ? "" : "samples ",
		profile_text(profile, profile->events.items[browser->narrowing.event].key.name));
	if (summary.duration)
		buffer_printf(line, " in %s%.1f s", browser->options.is_live ? "the last " : "",
			      (double)summary.duration / SECOND);
	if (summary.started && !browser->options.is_live)
		buffer_printf(line, " from %s", wall_text_local(summary.started).text);
	if (summary.busy_percent >= 0)
		buffer_printf(line, "; CPUs %.0f%% busy", summary.busy_percent);
	paint(painter, 0, 0, A_NORMAL);
}

static void put_scope(struct buffer *out, struct browser *browser)
{
	const struct narrowing *narrowing = &browser->narrowing;
	const char *command =
		profile_text(&browser->data->profile, dataset_run(browser->data)->command);

	if (!browser_is_narrowed(browser)) {
		buffer_put_text(out, browser_page(browser)->subject_name ? "" : command);
		return;
	}
	buffer_put_text(out, "only");
	if (narrowing->has_pid)
		buffer_printf(out, " %s %" PRIu32 " (%s)", narrowing->has_tid ? "tid" : "pid",
			      narrowing->has_tid ? narrowing->tid : narrowing->pid,
			      buffer_text(&browser->narrowed_name));
	if (narrowing->state)
		buffer_printf(out, " %s", run_state_name(narrowing->state));
	buffer_printf(out, ": %.1f%% of all",
		      weight_percent(stack_index_all(&browser->index), browser->index.event_total));
}

static void paint_title(struct painter *painter)
{
	const struct page *page = painter->page;
	AUTO_BUFFER struct buffer scope = { 0 };

	put_scope(&scope, painter->browser);
	buffer_put_text(&painter->line, page->type->title);
	if (page->is_by_total)
		buffer_put_text(&painter->line, " by total");
	if (painter->browser->charges_callers && page->type->has_functions && !page->subject_name)
		buffer_put_text(&painter->line, ", with libraries charged to callers (l)");
	if (page->subject_name) {
		buffer_put_u8(&painter->line, ' ');
		int room = COLS - (int)(painter->line.bytes.count + scope.bytes.count + 4);
		put_fitted_name(&painter->line, page->subject_name,
				(size_t)MAX(room, MIN_NAME_COLUMNS));
	}
	if (scope.bytes.count && page->type->heading)
		buffer_printf(&painter->line, "  [%s]", buffer_text(&scope));
	painter->line.failed |= scope.failed;
	paint(painter, 1, 0, A_BOLD);
}

static void paint_headings(struct painter *painter)
{
	const struct page_type *type = painter->page->type;
	struct buffer *line = &painter->line;

	if (type->heading) {
		if (painter->has_self)
			buffer_printf(line, "%*s", PERCENT_COLUMNS, "self");
		if (painter->has_total)
			buffer_printf(line, "%*s", PERCENT_COLUMNS, "total");
		if (painter->has_amount)
			buffer_printf(line, "%*s", AMOUNT_COLUMNS,
				      painter->is_time ? "time" : "samples");
		buffer_printf(line, "  %s", type->heading);
	}
	paint(painter, 2, 0, A_NORMAL);
	buffer_put_text(line, "image");
	paint(painter, 2, painter->image_start, A_NORMAL);
	mvchgat(2, 0, -1, A_UNDERLINE, 0, NULL);
}

static void paint_share(struct painter *painter, int y, int x, struct weight part)
{
	double percent = weight_percent(part, painter->page->total);

	if (part.samples)
		buffer_printf(&painter->line, "%*.2f%%", PERCENT_COLUMNS - 1, percent);
	paint(painter, y, x, COLOR_PAIR(share_style(percent)));
}

static void paint_weights(struct painter *painter, int y, const struct screen_row *row)
{
	const struct page *page = painter->page;
	int x = 0;

	if (painter->has_self) {
		paint_share(painter, y, x, row->self);
		x += PERCENT_COLUMNS;
	}
	if (painter->has_total) {
		paint_share(painter, y, x, row->total);
		x += PERCENT_COLUMNS;
	}

	/* The amount is of whatever orders the rows. */
	bool is_by_self = page->type == &functions_page && !page->is_by_total;
	if (painter->has_amount && row->total.samples)
		put_amount(&painter->line, is_by_self ? row->self : row->total, painter->is_time,
			   AMOUNT_COLUMNS);
	paint(painter, y, x, A_NORMAL);
}

static struct scoped_function scoped(const struct painter *painter, const struct screen_row *row)
{
	image_id image = names_function(painter->short_names.names, row->function)->key.image;
	return (struct scoped_function){ row->function, painter->image_start < COLS ? image : 0 };
}

static void paint_function(struct painter *painter, int y, int x, const struct screen_row *row)
{
	const struct names *names = painter->short_names.names;
	image_id image = names_function(names, row->function)->key.image;
	int room = painter->image_start - x - (int)painter->line.bytes.count - 1;

	short_names_put(&painter->short_names, scoped(painter, row),
			(size_t)MAX(room, MIN_NAME_COLUMNS), &painter->line);
	paint(painter, y, x, A_NORMAL);
	if (!image)
		return;
	buffer_put_u8(&painter->line, ' ');
	elide_text(escaped(painter, names->images[image].label),
		   (size_t)MAX(COLS - painter->image_start, 1), &painter->line);
	paint(painter, y, painter->image_start - 1, A_NORMAL);
}

static void paint_row(struct painter *painter, int y, const struct screen_row *row)
{
	int room = painter->image_start - painter->text_start - MIN_NAME_COLUMNS;
	int x = painter->text_start + (int)MIN(2 * (uint64_t)row->indent, (uint64_t)MAX(room, 0));

	if (painter->page->type->heading)
		paint_weights(painter, y, row);
	if (row->mark)
		buffer_printf(&painter->line, "%c ", row->mark);
	if (row->kind == ROW_FUNCTION) {
		paint_function(painter, y, x, row);
		return;
	}
	buffer_put_text(&painter->line, row->text);
	if (row->kind == ROW_HEADING)
		paint(painter, y, 0, A_BOLD);
	else
		paint(painter, y, x,
		      row->kind == ROW_PROGRAM
			      ? A_BOLD
			      : COLOR_PAIR(row->kind == ROW_FAINT ? STYLE_SOURCE : 0));
}

/* A step keeps a few rows in view beyond the cursor, and a jump puts the cursor in the middle. */
static void scroll_to_cursor(struct page *page, size_t height)
{
	size_t margin = MIN(SCROLL_MARGIN, (height - 1) / 2);
	size_t cursor = page->cursor;

	if (cursor + 1 < page->top || cursor > page->top + height)
		page->top = cursor - MIN(cursor, height / 2);
	page->top = MIN(page->top, cursor - MIN(cursor, margin));
	page->top = MAX(page->top + height, cursor + margin + 1) - height;
	page->top = MIN(page->top, MAX(page->rows.count, height) - height);
}

static struct error *mark_names(struct painter *painter, size_t height)
{
	const struct page *page = painter->page;

	for (size_t i = page->top; i < MIN(page->top + height, page->rows.count); i++) {
		if (page->rows.items[i].kind == ROW_FUNCTION)
			TRY(short_names_add(&painter->short_names,
					    scoped(painter, &page->rows.items[i])));
	}
	return short_names_mark(
		&painter->short_names,
		(size_t)MAX(painter->image_start - painter->text_start - 1, MIN_NAME_COLUMNS));
}

static struct error *paint_rows(struct painter *painter)
{
	struct page *page = painter->page;
	size_t height = (size_t)MAX(LINES - HEADER_LINES - 1, 1);

	painter->browser->page_height = height;
	scroll_to_cursor(page, height);
	TRY(mark_names(painter, height));
	for (size_t i = 0; i < height && page->top + i < page->rows.count; i++)
		paint_row(painter, HEADER_LINES + (int)i, &page->rows.items[page->top + i]);

	if (page->rows.count) {
		mvchgat(HEADER_LINES + (int)(page->cursor - page->top), 0, -1, A_REVERSE, 0, NULL);
		return NULL;
	}
	buffer_put_text(&painter->line, painter->browser->options.is_live
						? "No samples in the last seconds."
						: "No samples.");
	paint(painter, HEADER_LINES, 2, A_NORMAL);
	return NULL;
}

/* A long message covers the last rows, until the next key. */
static void paint_message(struct painter *painter)
{
	const char *text = escaped(painter, buffer_text(&painter->browser->message));
	size_t extra_lines = (terminal_columns(&painter->safe, 0) - 1) / (size_t)MAX(COLS, 1);

	move(LINES - 1 - (int)MIN(extra_lines, (size_t)LINES - 1), 0);
	clrtobot();
	attrset(A_BOLD);
	addstr(text);
	attrset(A_NORMAL);
}

static void paint_footer(struct painter *painter)
{
	struct browser *browser = painter->browser;
	uint32_t warnings = browser->warnings.lines.strings.count + browser->notices.strings.count;
	struct buffer *line = &painter->line;

	if (browser->is_typing) {
		buffer_printf(line, "/%s", buffer_text(&browser->search));
	} else if (browser->message.bytes.count) {
		paint_message(painter);
		return;
	} else {
		if (warnings)
			buffer_printf(line, "w %" PRIu32 " warning%s  ", warnings,
				      plural(warnings));
		buffer_put_text(line, "? keys  / search  c callers  a annotate  t tree  ");
		buffer_put_text(line, browser->pages.count > 1 || browser_is_narrowed(browser)
					      ? "Esc back  q quit"
					      : "p pids  q quit");
	}
	paint(painter, LINES - 1, 0, A_NORMAL);
}

struct error *draw_browser(struct browser *browser)
{
	struct page *page = browser_page(browser);
	bool has_room = COLS >= WIDE_COLUMNS || !page->type->has_wide_text;
	CLEANUP(painter_deinit)
	struct painter painter = {
		.browser = browser,
		.page = page,
		.short_names.names = &browser->data->names,
		.is_time = event_is_wall(&browser->data->profile, browser->narrowing.event),
		.has_self = page->type->has_self,
		.has_total = !page->type->has_self || dataset_has_stacks(browser->data),
		.has_amount = has_room,
		.image_start = COLS + 1,
	};

	if (page->type->heading)
		painter.text_start = PERCENT_COLUMNS * (painter.has_self + painter.has_total) +
				     AMOUNT_COLUMNS * painter.has_amount + 2;
	if (page->type->has_functions && has_room && COLS >= MIN_COLUMNS_FOR_IMAGES)
		painter.image_start = COLS - MIN(COLS / 5, NAME_WIDTH);

	erase();
	paint_summary(&painter);
	paint_title(&painter);
	paint_headings(&painter);
	TRY(paint_rows(&painter));
	paint_footer(&painter);
	refresh();
	TRY(buffer_check(&painter.line));
	return buffer_check(&painter.safe);
}
