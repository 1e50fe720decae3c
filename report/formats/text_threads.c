// SPDX-License-Identifier: GPL-3.0-or-later
/* The default report of wall-clock time: a table of threads, and the commands to try next. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/formats/fitted_text.h"
#include "report/formats/formats.h"
#include "report/formats/text_parts.h"

enum {
	MAX_ROWS = 20,
	TIME_WIDTH = 9,
	ID_WIDTH = 13,
	MIN_LOCATION_WIDTH = 32,
	LOCATION_INDENT = 11,	  /* on a line of its own */
	MIN_ONE_LINE_WIDTH = 110, /* on a narrower terminal, the location gets a line of its own */
};

static bool has_one_line_rows(const struct terminal *terminal)
{
	return terminal_room(terminal) >= MIN_ONE_LINE_WIDTH;
}

/* Ends the name that began at `start`, and moves to where the thread's location goes. */
static void move_to_location(struct buffer *out, const struct terminal *terminal, size_t start)
{
	if (has_one_line_rows(terminal)) {
		pad_column(out, start, text_columns[KEY_COMM].width);
		return;
	}
	buffer_put_u8(out, '\n');
	put_repeated(out, ' ', LOCATION_INDENT);
}

static void put_headings(struct buffer *out, const struct terminal *terminal)
{
	terminal_begin_style(terminal, out, STYLE_HEADING);
	for (enum run_state state = STATE_RUNNING; state < RUN_STATES; state++)
		buffer_printf(out, "%*s ", TIME_WIDTH, run_state_name(state));
	buffer_printf(out, " %-*s", ID_WIDTH, text_columns[KEY_TID].heading);

	size_t start = out->bytes.count;
	buffer_put_text(out, text_columns[KEY_COMM].heading);
	terminal_end_style(terminal, out, STYLE_HEADING);
	move_to_location(out, terminal, start);
	terminal_begin_style(terminal, out, STYLE_HEADING);
	buffer_put_text(out, "most time in");
	terminal_end_style(terminal, out, STYLE_HEADING);
	buffer_put_u8(out, '\n');
}

static void put_times(struct buffer *out, const struct thread_row *row)
{
	for (enum run_state state = STATE_RUNNING; state < RUN_STATES; state++)
		buffer_printf(out, "%*s ", TIME_WIDTH, duration_text(row->time[state]).text);
	buffer_put_u8(out, ' ');
}

static void put_name(struct buffer *out, const struct dataset *data, const struct thread_row *row)
{
	const char *name = profile_text(&data->profile, data->profile.tasks.items[row->task].comm);
	AUTO_BUFFER struct buffer shown = { 0 };

	if (row->names_differ)
		buffer_printf(&shown, "%.*s*", (int)thread_name_stem(name), name);
	else
		buffer_put_text(&shown, *name ? name : "-");
	text_escape(out, buffer_text(&shown));
	out->failed |= shown.failed;
}

/* Appends a step of a location that began at the column `indent`, on a new line if it must. */
static void put_step(struct buffer *out, const struct terminal *terminal, size_t indent,
		     const char *separator, const char *name)
{
	AUTO_BUFFER struct buffer step = { 0 };

	buffer_put_text(&step, separator);
	if (terminal->width) {
		/* A call site has two names, which should share a line. */
		size_t room = MAX(terminal->width, indent + MIN_LOCATION_WIDTH) - indent;
		put_fitted_name(&step, name, (room - strlen(" > ")) / 2);
	} else {
		text_escape(&step, name);
	}
	if (*separator && terminal_columns(&step, 0) > terminal_room_left(terminal, out)) {
		buffer_put_u8(out, '\n');
		put_repeated(out, ' ', indent);
	}
	buffer_put_text(out, buffer_text(&step));
	out->failed |= step.failed;
}

static void put_location(struct buffer *out, const struct document *document, location_id id,
			 const struct terminal *terminal, size_t indent)
{
	const struct location *nodes = document->threads->locations.nodes.items;
	const char *separator = "";

	for (bool was_shown = true; id; id = nodes[id].key.inner) {
		const struct function *function =
			names_function(&document->data->names, nodes[id].key.function);
		if (nodes[id].is_shown || was_shown)
			put_step(out, terminal, indent, separator,
				 nodes[id].is_shown ? function->label : "...");
		was_shown = nodes[id].is_shown;
		separator = " > ";
	}
}

/*
 * Lists the row's locations, one below the other from the column `indent`. Scripts read one line
 * for each row, so they get only the first.
 */
static void put_locations(struct buffer *out, const struct document *document,
			  const struct thread_row *row, const struct terminal *terminal,
			  size_t indent)
{
	size_t max_count = terminal->is_present ? MAX_ROW_LOCATIONS : 1;

	for (size_t i = 0; i < max_count && row->locations[i].location; i++) {
		double percent = weight_percent((struct weight){ .period = row->locations[i].time },
						(struct weight){ .period = thread_row_total(row) });
		put_repeated(out, ' ', i ? indent : 0);
		if (i && percent < 1)
			buffer_put_text(out, " <1% ");
		else
			buffer_printf(out, "%3.0f%% ", percent);
		put_location(out, document, row->locations[i].location, terminal,
			     indent + strlen("100% "));
		buffer_put_u8(out, '\n');
	}
}

static void put_row(struct buffer *out, const struct document *document,
		    const struct thread_row *row, const struct terminal *terminal)
{
	const struct dataset *data = document->data;
	size_t line_start = out->bytes.count;

	put_times(out, row);

	size_t start = out->bytes.count;
	if (row->threads > 1)
		buffer_printf(out, "%" PRIu32 " threads", row->threads);
	else
		put_text_cell(out, key_cell(data, KEY_TID, row->id.tid));
	pad_column(out, start, ID_WIDTH);

	start = out->bytes.count;
	put_name(out, data, row);
	move_to_location(out, terminal, start);

	put_locations(out, document, row, terminal,
		      has_one_line_rows(terminal) ? terminal_columns(out, line_start)
						  : LOCATION_INDENT);
}

static void put_argument(struct buffer *out, const char *prefix, const char *text,
			 bool is_list_item)
{
	AUTO_BUFFER struct buffer word = { 0 };

	for (; *text; text++) {
		if (is_list_item && *text == ',')
			buffer_put_u8(&word, '\\');
		buffer_put_u8(&word, (uint8_t)*text);
	}
	buffer_printf(out, " %s", prefix);
	text_shell_quote(out, buffer_text(&word));
	out->failed |= word.failed;
}

static void put_list_option(struct buffer *out, const char *prefix, const struct word_list *list)
{
	FOR_EACH(word, &list->words.strings)
		put_argument(out, prefix, word->text, true);
}

/* Repeats the user's selection. `is_narrowed` leaves out what the command selects by itself. */
static void put_selection(struct buffer *out, const struct selection *selection, bool is_narrowed)
{
	if (selection->directory && !selection_archive(selection))
		put_argument(out, "--session-dir=", selection->directory, false);
	if (selection->time.text)
		put_argument(out, "--time=", selection->time.text, false);
	if (selection->wall.since_text)
		put_argument(out, "--since=", selection->wall.since_text, false);
	if (selection->wall.until_text)
		put_argument(out, "--until=", selection->wall.until_text, false);
	if (selection->root)
		put_argument(out, "--root=", selection->root, false);
	put_list_option(out, "--image-path=", &selection->image_path);
	put_list_option(out, "--include-symbols=", &selection->included_symbols);
	put_list_option(out, "--exclude-symbols=", &selection->excluded_symbols);
	put_list_option(out, "--focus=", &selection->focus);
	put_list_option(out, "--show-frames=", &selection->shown_frames);
	put_list_option(out, "--hide-frames=", &selection->hidden_frames);
	if (selection->excludes_dependents)
		buffer_put_text(out, " --exclude-dependent");
	for (enum specification kind = 0; kind < SPEC_KINDS; kind++) {
		if (is_narrowed && (kind == SPEC_TID || kind == SPEC_STATE))
			continue;
		FOR_EACH(word, &selection->specifications[kind].words.strings)
			put_argument(out, specification_tag(kind), word->text,
				     kind != SPEC_ARCHIVE);
	}
}

static void put_tree_step(struct buffer *out, const struct document *document)
{
	const struct selection *selection = document->data->selection;
	const struct thread_row *first = document->threads->rows.items;
	const char *state = run_state_name(first->state);

	if (!document->threads->first_row_stands_out) {
		buffer_put_text(out, "To see the whole stacks:\n  hotbin report --tree -t 1");
		put_selection(out, selection, false);
		buffer_put_u8(out, '\n');
		return;
	}
	buffer_printf(out, "To see where thread %" PRIu32 " was %s:\n  hotbin report --tree -t 1",
		      first->id.tid, state);
	put_selection(out, selection, true);
	buffer_printf(out, " state:%s tid:%" PRIu32 "\n", state, first->id.tid);
}

static void put_next_steps(struct buffer *out, const struct document *document, bool hides_threads)
{
	const struct dataset *data = document->data;

	buffer_put_u8(out, '\n');
	put_tree_step(out, document);
	if (hides_threads) {
		buffer_put_text(out,
				"To list every thread:\n  hotbin report --by pid,tid,comm,state");
		put_selection(out, data->selection, false);
		buffer_put_u8(out, '\n');
	}
	buffer_put_text(out, "For a flame graph:\n  hotbin export --format=html -o wall.html");
	put_selection(out, data->selection, false);
	buffer_put_u8(out, '\n');
}

struct error *put_text_threads(const struct document *document, struct output *output)
{
	const __auto_type rows = &document->threads->rows;
	const struct terminal terminal = terminal_for_dataset(document->data, output->fd);
	struct buffer *out = &output->pending;
	/* A line for "1 more thread" would be no shorter than its row. */
	size_t shown = rows->count > MAX_ROWS + 1 ? MAX_ROWS : rows->count;
	struct thread_row rest = { 0 };
	struct thread_row total = { 0 };

	if (!document->omits_header) {
		put_fitted_preamble(out, document->data, &terminal);
		put_headings(out, &terminal);
	}
	for (size_t i = 0; i < rows->count; i++) {
		thread_row_add(&total, &rows->items[i]);
		if (i < shown)
			put_row(out, document, &rows->items[i], &terminal);
		else
			thread_row_add(&rest, &rows->items[i]);
	}
	if (rest.threads) {
		put_times(out, &rest);
		buffer_printf(out, "%" PRIu32 " more threads\n", rest.threads);
	}
	if (document->omits_header)
		return NULL;

	if (rows->count > 1) {
		put_times(out, &total);
		buffer_printf(out, "in all %" PRIu32 " threads\n", total.threads);
	}
	put_next_steps(out, document, total.threads > shown);
	return NULL;
}
