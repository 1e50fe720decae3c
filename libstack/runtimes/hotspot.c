// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The HotSpot JVM. Unless it runs with -XX:+PreserveFramePointer, its compiled code uses the frame
 * pointer as a general register, and following that would invent callers.
 */
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"
#include "libstack/runtimes/runtime.h"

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
static struct error *read_frame_pointer_option(uint32_t tid, bool *is_on)
{
	TRY(scan_options(tid, "environ", "JAVA_TOOL_OPTIONS=", is_on));
	TRY(scan_options(tid, "environ", "JDK_JAVA_OPTIONS=", is_on));
	TRY(scan_options(tid, "cmdline", "-", is_on));
	return scan_options(tid, "environ", "_JAVA_OPTIONS=", is_on);
}

static struct error *attach(struct process *process, uint32_t live_tid,
			    const struct mapping *mapping)
{
	if (strcmp(text_base_name(mapping->path), "libjvm.so") != 0)
		return NULL;

	bool keeps_frame_pointers = false;
	if (live_tid)
		TRY(read_frame_pointer_option(live_tid, &keeps_frame_pointers));
	process->jit_omits_frame_pointers = !keeps_frame_pointers;
	return NULL;
}

const struct runtime runtime_hotspot = { .attach = attach };
