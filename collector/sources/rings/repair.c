// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/repair.h"

/* What PERF_RECORD_KSYMBOL has before its name. */
struct ksymbol_head {
	struct perf_event_header header;
	uint64_t address;
	uint32_t length;
	uint16_t type;
	uint16_t flags;
};

/* The header, the event's id and the count. */
#define LOST_BYTES (3 * sizeof(uint64_t))

/* The size of a record from the ksymbol event, which asks for no trailer; 0 for any other. */
static size_t size_without_trailer(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_KSYMBOL)
		return decode_payload_size(cursor_over(record, record->size));
	return record->type == PERF_RECORD_LOST && record->size == LOST_BYTES ? LOST_BYTES : 0;
}

size_t repair_size(const struct perf_event_header *record)
{
	size_t bare = size_without_trailer(record);
	return bare ? bare + sizeof(struct record_trailer) : record->size;
}

/*
 * A load gets the earliest possible time and an unload the latest, so that the symbol covers all of
 * its samples.
 */
static uint64_t estimate_time(const struct perf_event_header *record,
			      const struct record_origin *origin)
{
	const struct ksymbol_head *symbol = (const void *)record;
	bool is_load = record->type == PERF_RECORD_KSYMBOL &&
		       !(symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
	return is_load ? origin->earliest : origin->latest;
}

void repair_copy(void *to, const struct perf_event_header *record,
		 const struct record_origin *origin)
{
	struct perf_event_header *copy = to;
	size_t bare = size_without_trailer(record);

	memcpy(copy, record, bare ? bare : record->size);
	if (record->type == PERF_RECORD_MMAP2)
		copy->misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (!bare)
		return;

	const struct record_trailer trailer = {
		.ids = { TASK_RELEASED, TASK_RELEASED },
		.time = estimate_time(record, origin),
		.cpu = origin->cpu,
		.id = origin->id,
	};
	memcpy((uint8_t *)to + bare, &trailer, sizeof(trailer));
	copy->size = (uint16_t)(bare + sizeof(trailer));
}
