// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/message.h"

#include <errno.h>
#include <stdio.h>

#include "libbase/oprofile_names.h"
#include "libbase/text.h"

static void print_line(const char *lead, const char *text)
{
	AUTO_BUFFER struct buffer renamed = { 0 };
	AUTO_BUFFER struct buffer safe = { 0 };

	/* OProfile's tools use another session directory, so advice must name those tools. */
	if (oprofile_command(program_invocation_short_name)) {
		oprofile_rename_commands(&renamed, text);
		text = buffer_text(&renamed);
	}
	text_escape(&safe, text);
	const char *shown = buffer_text(&safe);
	fprintf(stderr, "%s%s\n", lead, *shown ? shown : "out of memory");
}

void message(const char *format, ...)
{
	AUTO_BUFFER struct buffer text = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&text, format, args);
	va_end(args);
	print_line("hotbin: ", buffer_text(&text));
}

void message_error(struct error *err)
{
	if (!err)
		return;
	print_line("hotbin: ", err->message);
	if (err->hint)
		print_line("        ", err->hint);
	error_destroy(err);
}
