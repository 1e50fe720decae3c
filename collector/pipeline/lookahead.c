// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/lookahead.h"

bool lookahead_finds_exec(const struct ordered_events *queue, uint32_t pid, uint64_t time)
{
	FOR_EACH(record, &queue->waiting) {
		if (record->type == RECORD_EXEC && record->ids.pid == pid && record->time >= time)
			return true;
	}
	return false;
}

bool lookahead_finds_remap(const struct ordered_events *queue, uint32_t pid, uint64_t time,
			   struct range range)
{
	FOR_EACH(record, &queue->waiting) {
		/* A record gives up its mapping when it is processed. */
		if (record->type == RECORD_MAP && record->ids.pid == pid && record->mapping &&
		    record->mapping->key.start.value < range.end.value &&
		    record->mapping->key.end.value > range.start.value)
			return true;
	}
	return lookahead_finds_exec(queue, pid, time);
}
