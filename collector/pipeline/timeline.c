// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/timeline.h"

#include "libbase/clock.h"
#include "libsession/repeats.h"

/* The two clocks are read one after the other, and we may be preempted in between. */
#define MIN_CLOCK_STEP (100 * MILLISECOND)

static uint64_t wall_time_at(uint64_t time)
{
	return clock_now(CLOCK_REALTIME) - (clock_now(CLOCK_MONOTONIC) - time);
}

void timeline_begin(struct timeline *timeline, uint64_t time)
{
	if (timeline->is_live && !timeline->link.wall_time)
		timeline->link = (struct clock_link){ time, wall_time_at(time) };
}

void timeline_poll(struct timeline *timeline)
{
	if (!timeline->is_live || !timeline->link.wall_time)
		return;

	uint64_t known = timeline->link.wall_time;
	uint64_t current = wall_time_at(timeline->link.origin);
	if (MAX(known, current) - MIN(known, current) < MIN_CLOCK_STEP)
		return;
	timeline->link.wall_time = current;
	timeline->link_id = 0;
}

struct error *timeline_link(struct timeline *timeline, struct profile_sample *sample)
{
	if (!timeline->link_id && timeline->link.wall_time)
		TRY(profile_define(&timeline->profile->links, &timeline->link, &timeline->link_id));
	sample->site.link = timeline->link_id;
	return NULL;
}

/* A record that came late may lie just before the first sample. */
static uint32_t second_of(const struct timeline *timeline, uint64_t time)
{
	return (uint32_t)((time - MIN(time, timeline->link.origin)) / SECOND);
}

uint64_t timeline_end_of_second(const struct timeline *timeline, uint64_t time)
{
	if (!timeline->link.wall_time)
		return 0;
	return timeline->link.origin + (second_of(timeline, time) + UINT64_C(1)) * SECOND;
}

/* `sign` is 1, or -1 modulo 2^64. */
static struct error *add_part(const struct timeline *timeline, struct profile_sample part,
			      uint64_t sign)
{
	struct weight weight = profile_sample_weight(&part);

	if (timeline->is_traced)
		part.site.link = 0;
	part.site.second = part.site.link ? second_of(timeline, part.time) : 0;
	return profile_add_count(timeline->profile, &part.site,
				 (struct weight){ sign * weight.samples, sign * weight.period });
}

static struct error *add(const struct timeline *timeline, const struct profile_sample *sample,
			 uint64_t sign)
{
	if (!sample->repeats || timeline->is_traced || !sample->site.link ||
	    sample->period > sample->time)
		return add_part(timeline, *sample, sign);

	for (uint64_t first = 0, end; first <= sample->repeats; first = end) {
		end = repeats_before(sample,
				     timeline_end_of_second(timeline, repeats_time(sample, first)));
		TRY(add_part(timeline, repeats_slice(sample, first, end), sign));
	}
	return NULL;
}

struct error *timeline_count(const struct timeline *timeline, const struct profile_sample *sample)
{
	return add(timeline, sample, 1);
}

struct error *timeline_uncount(const struct timeline *timeline, const struct profile_sample *sample)
{
	return add(timeline, sample, UINT64_MAX);
}

struct error *timeline_trace(const struct timeline *timeline, const struct profile_sample *sample)
{
	return timeline->is_traced ? vector_push(&timeline->profile->trace, *sample) : NULL;
}
