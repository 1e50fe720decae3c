// SPDX-License-Identifier: GPL-3.0-or-later
/* The pages that are only text: the keys, and the warnings. */
#include "report/screen/page.h"

static struct error *add_line(struct page *page, enum row_kind kind, const char *text, int length)
{
	return page_add_text(page, (struct screen_row){ .id = page->rows.count, .kind = kind },
			     "%.*s", length, text);
}

static struct error *fill_help(struct page *page, const struct page_input *input)
{
	static const char *const lines[] = {
		"f  functions              p  processes          w  warnings",
		"t  the call tree          T  threads            ?  these keys",
		"c  callers and callees    S  states             q  quit",
		"a  annotate: source and assembly; again for source alone",
		"",
		"Up, Down, j, k, PgUp, PgDn, Home, End   move",
		"Enter, Right    open a function or a call; narrow to a process, thread or state",
		"Esc, Left       close a call, or go back; on the first page, undo the narrowing",
		"/ TEXT Enter    search, and select the first match; n and N: next and previous",
		"h               go to the hottest line",
		"x      undo the narrowing",
		"o      order the functions by self or by total",
		"e      show the next event",
		"i      show or hide inlined functions; this pauses top",
		"l      charge time in libraries, interpreters and the kernel to the caller",
		"Space  pause or resume top",
		"s      save what top has seen, up to ten minutes, as a session",
		"",
		"self is the share of samples in the code itself. total adds what it called.",
	};

	(void)input;
	for (size_t i = 0; i < ARRAY_COUNT(lines); i++)
		TRY(add_line(page, ROW_TEXT, lines[i], (int)strlen(lines[i])));
	return NULL;
}

const struct page_type help_page = { "Keys", .fill = fill_help };

/* Breaks a sentence at spaces, into lines that fit the narrowest usual terminal. */
static struct error *add_paragraph(struct page *page, const char *text)
{
	static const size_t width = 78;

	while (*text) {
		size_t length = strlen(text);
		if (length > width) {
			const char *space = memrchr(text, ' ', width + 1);
			length = space ? (size_t)(space - text) : strcspn(text, " ");
		}
		TRY(add_line(page, ROW_TEXT, text, (int)length));
		text += length + strspn(text + length, " ");
	}
	return add_line(page, ROW_TEXT, "", 0);
}

static struct error *fill_warnings(struct page *page, const struct page_input *input)
{
	FOR_EACH(line, &input->warnings->lines.strings)
		TRY(add_paragraph(page, line->text));
	FOR_EACH(line, &input->notices->strings)
		TRY(add_paragraph(page, line->text));
	return page->rows.count ? NULL : add_paragraph(page, "There are none.");
}

const struct page_type warnings_page = { "Warnings", .fill = fill_warnings };
