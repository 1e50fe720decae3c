// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_map.h"

#include <sys/sysmacros.h>

#include "collector/sources/script/script_line.h"
#include "collector/sources/script/script_word.h"

static bool skip(const char **at, const char *expected)
{
	*at += strspn(*at, BLANKS);
	if (!text_starts_with(*at, expected))
		return false;
	*at += strlen(expected);
	*at += strspn(*at, BLANKS);
	return true;
}

static bool parse_file_identity(const char **at, struct file_identity *file)
{
	uint64_t major;
	uint64_t minor;

	if (skip(at, "<")) {
		struct build_id *id = &file->build_id;
		for (uint64_t byte;
		     **at && id->size < sizeof(id->bytes) &&
		     text_to_u64((char[]){ (*at)[0], (*at)[1], 0 }, 16, &byte) && (*at)[1];
		     *at += 2)
			id->bytes[id->size++] = (uint8_t)byte;
		return skip(at, ">");
	}
	if (**at == ']')
		return true;
	if (!text_scan_u64(at, 16, &major) || !skip(at, ":") || !text_scan_u64(at, 16, &minor))
		return false;
	file->device = makedev((unsigned)major, (unsigned)minor);
	return skip(at, "") && text_scan_u64(at, 10, &file->inode) && skip(at, "") &&
	       text_scan_u64(at, 10, &file->generation);
}

/* " PID/TID: [0xSTART(0xSIZE) @ OFFSET IDENTITY]: PROTECTION PATH" */
bool script_parse_map(const char *text, uint32_t *pid, uint32_t *tid, struct mmap_event *map)
{
	const char *at = text + strspn(text, BLANKS);
	uint64_t size;

	*map = (struct mmap_event){ 0 };
	if (!script_scan_id(&at, pid) || !skip(&at, "/") || !script_scan_id(&at, tid) ||
	    !skip(&at, ":") || !skip(&at, "[") || !text_scan_u64(&at, 16, &map->start.value) ||
	    !skip(&at, "(") || !text_scan_u64(&at, 16, &size) || !skip(&at, ")") ||
	    !skip(&at, "@") || !text_scan_u64(&at, 16, &map->offset.value) ||
	    !parse_file_identity(&at, &map->file) || !skip(&at, "]:"))
		return false;

	map->end.value = map->start.value + MIN(size, UINT64_MAX - map->start.value);
	map->path = word_after(word_at(at)).start;
	return true;
}
