// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Puts a profile's samples on one line of time. One recording is measured by its own clock, which
 * never jumps. Several may come from different machines or boots, so they go by the wall clock if
 * all of them are linked to it.
 */
#pragma once

#include "libbase/clock.h"
#include "libsession/profile.h"

struct time_span {
	uint64_t first; /* above `last` while the span is empty */
	uint64_t last;
};

struct time_axis {
	const struct profile *profile;
	bool is_wall;
	struct time_span span;	    /* on the axis */
	struct time_span own_span;  /* by the samples' own clocks */
	struct time_span wall_span; /* of the samples that are linked to the wall clock */
	uint64_t traced_samples;    /* that have their own time */
	uint64_t counted_samples;   /* that have only their second */
	uint64_t linked_samples;
};

/* The profile must have been read with its times, and must outlive the axis. */
struct time_axis time_axis_of(const struct profile *profile);

static inline struct sample_key without_time(struct sample_key site)
{
	site.link = site.second = 0;
	return site;
}

/* Where a count's second begins, by the samples' clock. The count must have a link. */
static inline uint64_t second_start(const struct profile *profile, const struct sample_key *site)
{
	return profile->links.items[site->link].origin + site->second * SECOND;
}

static inline uint64_t link_to_wall(const struct profile *profile, clock_link_id link,
				    uint64_t time)
{
	return profile->links.items[link].wall_time + (time - profile->links.items[link].origin);
}

/* The nanoseconds from the first sample to `time`, which is by the clock of `link`. */
static inline uint64_t time_axis_offset(const struct time_axis *axis, clock_link_id link,
					uint64_t time)
{
	return (axis->is_wall ? link_to_wall(axis->profile, link, time) : time) - axis->span.first;
}
