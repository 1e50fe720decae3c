// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads a trace one sample at a time, in time order. The repeats of long waits overlap, and can be
 * far too many to hold, so they are merged as they are read.
 */
#pragma once

#include "libsession/profile.h"

/* A trace item with samples that are still to be read. */
struct open_item {
	uint64_t time; /* of its next sample */
	uint64_t done; /* the number of its samples that have been read */
	const struct profile_sample *item;
};

/* Starts as all zeroes but for `profile`, whose trace is sorted by each item's first sample. */
struct trace_cursor {
	const struct profile *profile;
	size_t next;		       /* the first item that has not begun */
	VECTOR(struct open_item) open; /* a binary heap, the earliest first */
};

void trace_cursor_deinit(struct trace_cursor *cursor);

static inline bool trace_cursor_is_done(const struct trace_cursor *cursor)
{
	return cursor->next == cursor->profile->trace.count && !cursor->open.count;
}

/* Stores a sample that has no repeats. The cursor must not be done. */
MUST_CHECK struct error *trace_cursor_next(struct trace_cursor *cursor,
					   struct profile_sample *sample);
