// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/oprofile_names.h"

#include <string.h>

#include "libbase/text.h"

#define PROGRAM "hotbin "

static const struct alias {
	const char *tool;
	const char *command;
} aliases[] = {
	{ "operf", PROGRAM "record" },
	{ "opreport", PROGRAM "report" },
	{ "opannotate", PROGRAM "annotate" },
	{ "oparchive", PROGRAM "archive" },
	{ "ocount", PROGRAM "count" },
	{ "ophelp", PROGRAM "list" },
	{ "opgprof", PROGRAM "export --format=gprof" },
};

const char *oprofile_command(const char *tool)
{
	for (size_t i = 0; i < ARRAY_COUNT(aliases); i++) {
		if (strcmp(tool, aliases[i].tool) == 0)
			return aliases[i].command + strlen(PROGRAM);
	}
	return NULL;
}

static const struct alias *find_command(const char *text)
{
	for (size_t i = 0; i < ARRAY_COUNT(aliases); i++) {
		if (text_starts_with(text, aliases[i].command) &&
		    strchr(" '", text[strlen(aliases[i].command)]))
			return &aliases[i];
	}
	return NULL;
}

void oprofile_rename_commands(struct buffer *out, const char *text)
{
	while (*text) {
		const struct alias *alias = find_command(text);
		if (alias)
			buffer_put_text(out, alias->tool);
		else
			buffer_put(out, text, 1);
		text += alias ? strlen(alias->command) : 1;
	}
}
