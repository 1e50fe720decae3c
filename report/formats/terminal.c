// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libbase/text.h"
#include "report/formats/pager.h"

static size_t find_width(int fd)
{
	const char *columns = getenv("COLUMNS");
	uint64_t width;
	if (columns && text_to_u64(columns, 10, &width))
		return (size_t)width;

	struct winsize size;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct terminal terminal_detect(int fd)
{
	if (!isatty(fd) && !pager_reads(fd))
		return (struct terminal){ 0 };

	const char *no_color = getenv("NO_COLOR");
	const char *kind = getenv("TERM");
	return (struct terminal){
		.is_present = true,
		.width = find_width(fd),
		.has_colour = !(no_color && *no_color) && !(kind && strcmp(kind, "dumb") == 0),
	};
}

void terminal_begin_style(const struct terminal *terminal, struct buffer *out,
			  enum text_style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "",	   [STYLE_HEADING] = "\033[1m", [STYLE_HOT] = "\033[31m",
		[STYLE_WARM] = "\033[32m", [STYLE_FAINT] = "\033[2m",	[STYLE_SOURCE] = "\033[36m",
	};
	if (terminal->has_colour)
		buffer_put_text(out, codes[style]);
}

void terminal_end_style(const struct terminal *terminal, struct buffer *out, enum text_style style)
{
	if (terminal->has_colour && style != STYLE_PLAIN)
		buffer_put_text(out, "\033[0m");
}

size_t terminal_columns(const struct buffer *out, size_t start)
{
	size_t columns = 0;

	for (size_t at = start; at < out->bytes.count;) {
		const char *text = (const char *)out->bytes.items + at;
		size_t left = out->bytes.count - at;
		const char *escape = memchr(text, '\033', left);
		size_t length = escape ? (size_t)(escape - text) : left;
		columns += text_width(text, length);

		const char *escape_end = memchr(text + length, 'm', left - length);
		at += escape_end ? (size_t)(escape_end + 1 - text) : left;
	}
	return columns;
}
