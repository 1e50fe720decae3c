// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/arguments.h"

#include <string.h>

#include "libbase/command.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "report/compare/significance.h"

char *arguments_title(int argc, const char **argv)
{
	AUTO_BUFFER struct buffer title = { 0 };
	buffer_put_text(&title, "hotbin");
	for (int i = 0; i < argc; i++) {
		buffer_put_u8(&title, ' ');
		text_shell_quote(&title, argv[i]);
	}
	const char *text = buffer_text(&title);
	return title.failed ? NULL : strdup(text);
}

struct error *arguments_percentage(const char *option, const char *text, double *percent)
{
	AUTO_FREE char *number = strndup(text, strlen(text) - text_ends_with(text, "%"));
	TRY_ALLOC(number);
	if (!text_to_double(number, percent))
		return error_usage("%s takes a percentage, not '%s'", option, text);
	return NULL;
}

struct error *arguments_threshold(const char *text, double *percent)
{
	struct error *err = arguments_percentage("--threshold", text, percent);
	if (!err && *percent <= 100)
		return NULL;
	TRY(error_ignore_unless_oom(err));
	return error_usage("--threshold takes a percentage from 0 to 100, not '%s'", text);
}

struct error *arguments_drift(const char *text, struct drift_option *drift)
{
	drift->is_given = true;
	return arguments_percentage("--drift", text, &drift->percent);
}

double drift_option_percent(struct drift_option drift)
{
	return drift.is_given ? drift.percent : DEFAULT_DRIFT_PERCENT;
}

struct error *arguments_need_comparison(const char *option)
{
	return error_hint(error_usage("%s needs a comparison", option),
			  "add '{ session:previous } { session:current }'");
}

struct error *arguments_merge(const char *text, bool merges[MERGE_KINDS])
{
	static const char *const names[] = {
		[MERGE_LIB] = "lib",
		[MERGE_CPU] = "cpu",
		[MERGE_TID] = "tid",
		[MERGE_TGID] = "tgid",
		[MERGE_UNIT_MASK] = "unitmask",
		[MERGE_KINDS] = "all",
	};

	do {
		size_t index;
		TRY(command_next_choice("--merge", &text, names, ARRAY_COUNT(names), &index));
		for (size_t kind = 0; kind < MERGE_KINDS; kind++)
			merges[kind] |= index == kind || index == MERGE_KINDS;
	} while (*text++);
	return NULL;
}

void arguments_warn_no_effect(bool is_given, const char *option, const char *reason)
{
	if (is_given)
		message("%s has no effect: %s", option, reason);
}

struct error *arguments_syntax(const char *argument, bool *is_intel)
{
	static const char *const names[] = { "att", "intel" };
	size_t index;

	TRY(command_choice("--syntax", argument, names, ARRAY_COUNT(names), &index));
	*is_intel = index == 1;
	return NULL;
}
