// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Puts records into time order. They arrive as runs that are each in order already, one from each
 * ring, so they are merged and not sorted. Ties keep their order of arrival.
 */
#pragma once

#include "collector/pipeline/record.h"

struct sorted_run {
	struct record *next;
	struct record *end;
};

/* All zeroes is an empty queue. */
struct ordered_events {
	VECTOR(struct record) waiting; /* in order of arrival; add to it with vector_push() */
	VECTOR(struct sorted_run) heap;
};

void ordered_events_deinit(struct ordered_events *queue);

typedef struct error *record_handler(void *context, struct record *record);

/*
 * Calls `handle` for each record up to `flush_time`, in time order, and then removes those records.
 * If `handle` fails, none is removed.
 */
MUST_CHECK struct error *ordered_events_flush(struct ordered_events *queue, uint64_t flush_time,
					      record_handler *handle, void *context);
