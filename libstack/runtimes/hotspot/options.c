// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/hotspot/options.h"

#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

#define OPTIONS_MAX_BYTES (16 * MIB)

/*
 * Looks for -XX:[+-]PreserveFramePointer in those of the NUL-separated `strings` that start with
 * `prefix`. The last occurrence wins.
 */
static void scan_options(struct cursor strings, const char *prefix, bool *is_on)
{
	static const char flag[] = "PreserveFramePointer";

	while (strings.left) {
		const char *text = cursor_string(&strings);
		if (!text_starts_with(text, prefix))
			continue;
		for (const char *at = strstr(text + 1, flag); at; at = strstr(at + 1, flag))
			*is_on = at[-1] == '+';
	}
}

/* Reads the options in the order in which the JVM applies them. */
bool hotspot_has_frame_pointer_option(struct cursor environment, struct cursor command)
{
	bool is_on = false;

	scan_options(environment, "JAVA_TOOL_OPTIONS=", &is_on);
	scan_options(environment, "JDK_JAVA_OPTIONS=", &is_on);
	scan_options(command, "-", &is_on);
	scan_options(environment, "_JAVA_OPTIONS=", &is_on);
	return is_on;
}

static struct error *read_strings(uint32_t tid, const char *file, struct buffer *strings)
{
	char path[PROCFS_PATH_SIZE];
	return error_ignore_unless_oom(
		file_read_whole(procfs_path(path, tid, file), OPTIONS_MAX_BYTES, strings));
}

struct error *hotspot_read_frame_pointer_option(uint32_t tid, bool *is_on)
{
	AUTO_BUFFER struct buffer environment = { 0 };
	AUTO_BUFFER struct buffer command = { 0 };

	TRY(read_strings(tid, "environ", &environment));
	TRY(read_strings(tid, "cmdline", &command));
	*is_on = hotspot_has_frame_pointer_option(
		cursor_over(environment.bytes.items, environment.bytes.count),
		cursor_over(command.bytes.items, command.bytes.count));
	return NULL;
}
