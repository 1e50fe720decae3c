// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/commands.h"

#include <string.h>

#include "libbase/text.h"

char *command_title(int argc, const char **argv)
{
	AUTO_BUFFER struct buffer title = { 0 };
	buffer_put_text(&title, "hotbin");
	for (int i = 0; i < argc; i++) {
		buffer_put_u8(&title, ' ');
		text_put_shell_word(&title, argv[i]);
	}
	const char *text = buffer_text(&title);
	return title.failed ? NULL : strdup(text);
}

struct error *command_threshold(const char *argument, double *percent)
{
	AUTO_FREE char *number =
		strndup(argument, strlen(argument) - text_ends_with(argument, "%"));
	TRY_ALLOC(number);
	if (!text_to_double(number, percent) || *percent > 100)
		return error_usage("--threshold takes a percentage from 0 to 100, not '%s'",
				   argument);
	return NULL;
}
