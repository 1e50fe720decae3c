// SPDX-License-Identifier: GPL-3.0-or-later
/* --since and --until, and the wall clock's times as text. Times are nanoseconds since 1970. */
#pragma once

#include "libbase/error.h"

/* All zeroes is all time. */
struct wall_range {
	const char *since_text; /* as typed, or NULL */
	const char *until_text;
	uint64_t since; /* included */
	uint64_t until; /* not included */
};

static inline bool wall_range_is_given(const struct wall_range *range)
{
	return range->since_text || range->until_text;
}

/*
 * Sets the times from the texts. Each is an age such as "40s", a date with or without a time, or a
 * time of today. If --since would then lie ahead, it is yesterday's, and so is --until if it can
 * be.
 */
MUST_CHECK struct error *wall_range_resolve(struct wall_range *range, uint64_t now);

/* Negative if `time` is before the range, positive if it is after it, and else 0. */
static inline int wall_range_compare(const struct wall_range *range, uint64_t time)
{
	return time < range->since ? -1 : range->until_text && time >= range->until;
}

struct wall_text {
	char text[48];
};

/* Such as "2026-12-25 14:05:00", in the local time zone. */
struct wall_text wall_text_local(uint64_t time);

/* Such as "2026-12-25T13:05:00.250Z". */
struct wall_text wall_text_utc(uint64_t time);
