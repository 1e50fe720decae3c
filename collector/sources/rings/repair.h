// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Copies a record from a sideband ring, and works around a kernel bug. Before the fix "perf/core:
 * Replace perf_event_header__init_id with full header init", the header that Linux builds for one
 * event leaks into the record for the next event that gets it. That affects the build id flag of
 * PERF_RECORD_MMAP2, and the size of PERF_RECORD_KSYMBOL. The copy is a record that a correct
 * kernel could have written, with a sample_id trailer.
 */
#pragma once

#include <linux/perf_event.h>

#include "collector/sources/perf/decode.h"

/* The values from which a missing sample_id trailer is filled in. */
struct record_origin {
	uint64_t id; /* of any sideband event */
	uint32_t cpu;
	uint64_t earliest; /* it was written between these two times */
	uint64_t latest;
};

size_t repair_size(const struct perf_event_header *record);

/* Writes repair_size() bytes. */
void repair_copy(void *to, const struct perf_event_header *record,
		 const struct record_origin *origin);
