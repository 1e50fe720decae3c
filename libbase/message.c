// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "libbase/text.h"

/* OProfile's tools use another session directory, so advice to their users must name them. */
static const struct alias {
	const char *command;
	const char *tool;
} aliases[] = {
	{ "hotbin record", "operf" },
	{ "hotbin report", "opreport" },
	{ "hotbin annotate", "opannotate" },
	{ "hotbin archive", "oparchive" },
	{ "hotbin count", "ocount" },
	{ "hotbin list", "ophelp" },
	{ "hotbin export --format=gprof", "opgprof" },
};

static bool runs_as_oprofile(void)
{
	for (size_t i = 0; i < ARRAY_COUNT(aliases); i++) {
		if (strcmp(program_invocation_short_name, aliases[i].tool) == 0)
			return true;
	}
	return false;
}

static const struct alias *find_alias(const char *text)
{
	for (size_t i = 0; i < ARRAY_COUNT(aliases); i++) {
		if (text_starts_with(text, aliases[i].command) &&
		    strchr(" '", text[strlen(aliases[i].command)]))
			return &aliases[i];
	}
	return NULL;
}

static const char *rename_commands(const char *text, struct buffer *renamed)
{
	while (*text) {
		const struct alias *alias = find_alias(text);
		if (alias)
			buffer_put_text(renamed, alias->tool);
		else
			buffer_put(renamed, text, 1);
		text += alias ? strlen(alias->command) : 1;
	}
	return buffer_text(renamed);
}

static void print_line(const char *lead, const char *text)
{
	AUTO_BUFFER struct buffer renamed = { 0 };
	AUTO_BUFFER struct buffer safe = { 0 };
	text_escape(&safe, runs_as_oprofile() ? rename_commands(text, &renamed) : text);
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
