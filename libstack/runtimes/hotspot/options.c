// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/hotspot/options.h"

#include "libbase/cursor.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

#define OPTIONS_MAX_BYTES (16 * MIB)

/*
 * Looks for -XX:[+-]PreserveFramePointer in /proc/TID/`file`, in those of its NUL-separated strings
 * that start with `prefix`. The last occurrence wins.
 */
static struct error *scan_options(uint32_t tid, const char *file, const char *prefix, bool *is_on)
{
	static const char flag[] = "PreserveFramePointer";
	char path[PROCFS_PATH_SIZE];
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(error_ignore_unless_oom(
		file_read_whole(procfs_path(path, tid, file), OPTIONS_MAX_BYTES, &content)));

	for (struct cursor in = cursor_over(content.bytes.items, content.bytes.count); in.left;) {
		const char *text = cursor_string(&in);
		if (in.failed)
			break;
		if (!text_starts_with(text, prefix))
			continue;
		for (const char *at = strstr(text + 1, flag); at; at = strstr(at + 1, flag))
			*is_on = at[-1] == '+';
	}
	return NULL;
}

/* Reads the options in the order in which the JVM applies them. */
struct error *hotspot_read_frame_pointer_option(uint32_t tid, bool *is_on)
{
	TRY(scan_options(tid, "environ", "JAVA_TOOL_OPTIONS=", is_on));
	TRY(scan_options(tid, "environ", "JDK_JAVA_OPTIONS=", is_on));
	TRY(scan_options(tid, "cmdline", "-", is_on));
	return scan_options(tid, "environ", "_JAVA_OPTIONS=", is_on);
}
