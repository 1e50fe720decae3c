// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/fitted_text.h"

#include "libbase/text.h"
#include "report/formats/text_parts.h"
#include "report/names/elide.h"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

enum {
	MAX_WIDTH = UINT16_MAX,
	TAB_WIDTH = 8,
	MIN_INLINED_WIDTH = 8, /* of the function in "FILE:LINE (in FUNCTION)" */
};

struct terminal terminal_for_dataset(const struct dataset *data, int fd)
{
	struct terminal terminal = terminal_detect(fd);
	terminal.is_present &= !data->selection->acts_as_oprofile;
	return terminal;
}

size_t terminal_room(const struct terminal *terminal)
{
	return terminal->width ? MIN(terminal->width, MAX_WIDTH) : MAX_WIDTH;
}

size_t terminal_room_left(const struct terminal *terminal, const struct buffer *out)
{
	size_t start = out->bytes.count;
	while (start && out->bytes.items[start - 1] != '\n')
		start--;

	size_t used = terminal_columns(out, start);
	if (used && out->bytes.items[start] == '\t')
		used += TAB_WIDTH - 1;
	return terminal_room(terminal) - MIN(terminal_room(terminal), used);
}

void terminal_wrap(const struct terminal *terminal, struct buffer *out, size_t start)
{
	char *text = buffer_text(out);
	if (out->failed)
		return;

	char *line = text + start;
	char *space = NULL; /* the last one on the line */
	for (char *at = line + strcspn(line, " \n"); *at; at += 1 + strcspn(at + 1, " \n")) {
		if (space && text_width(line, (size_t)(at - line)) > terminal_room(terminal)) {
			*space = '\n';
			line = space + 1;
		}
		space = *at == ' ' ? at : NULL;
		line = space ? line : at + 1;
	}
}

void put_fitted_preamble(struct buffer *out, const struct dataset *data,
			 const struct terminal *terminal)
{
	size_t start = out->bytes.count;

	put_preamble(out, data);
	if (!terminal->is_present)
		return;
	put_recording_summary(out, "Recorded", data);
	terminal_wrap(terminal, out, start);
}

void put_fitted_name(struct buffer *out, const char *name, size_t room)
{
	AUTO_BUFFER struct buffer safe = { 0 };

	text_escape(&safe, name);
	elide_name(buffer_text(&safe), room, out);
	out->failed |= safe.failed;
}

/* The line's number matters most, then its file, and last the inlined function that it is in. */
static void put_fitted_line(struct buffer *out, struct cell cell, size_t room)
{
	AUTO_BUFFER struct buffer safe = { 0 };
	size_t start = out->bytes.count;

	text_escape(&safe, cell.kind == CELL_TEXT || strlen(cell.label) <= room ? cell.label : "-");
	elide_start(buffer_text(&safe), room, out);

	size_t used = terminal_columns(out, start) + strlen(" (in )");
	if (cell.within && used + MIN_INLINED_WIDTH <= room) {
		buffer_put_text(out, " (in ");
		put_fitted_name(out, cell.within, room - used);
		buffer_put_u8(out, ')');
	}
	out->failed |= safe.failed;
}

void put_fitted_cell(struct buffer *out, enum key key, struct cell cell, size_t room)
{
	if (key == KEY_LINE) {
		put_fitted_line(out, cell, room);
		return;
	}
	AUTO_BUFFER struct buffer text = { 0 };
	put_text_cell(&text, cell);
	elide_text(buffer_text(&text), room, out);
	out->failed |= text.failed;
}

enum text_style share_style(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

void put_short_share(struct buffer *out, const struct terminal *terminal, struct weight part,
		     struct weight total)
{
	double percent = weight_percent(part, total);

	if (!part.samples) {
		put_repeated(out, ' ', SHORT_SHARE_WIDTH);
		return;
	}
	terminal_begin_style(terminal, out, share_style(percent));
	buffer_printf(out, "%*.2f%%", SHORT_SHARE_WIDTH - 1, percent);
	terminal_end_style(terminal, out, share_style(percent));
}
