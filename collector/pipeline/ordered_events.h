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

/* All zeroes is an empty order. */
struct ordered_events {
	VECTOR(struct record) waiting; /* in order of arrival; add to it with vector_push() */
	VECTOR(struct sorted_run) heap;
};

void ordered_events_deinit(struct ordered_events *order);

typedef struct error *record_handler(void *context, struct record *record);

/* Gives `use` each record up to `flush_time`, and then forgets those. A failure forgets none. */
MUST_CHECK struct error *ordered_events_flush(struct ordered_events *order, uint64_t flush_time,
					      record_handler *use, void *context);
