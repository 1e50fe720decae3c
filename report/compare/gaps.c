// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/gaps.h"

#include <math.h>

#include "libbase/clock.h"
#include "report/data/dataset.h"

/* The kernel lifts a throttle at its next tick, and ticks at least 100 times a second. */
#define MAX_THROTTLE_SECONDS 0.01

static double max_throttled_samples(const struct profile *profile, event_id id)
{
	const struct profile_event *event = &profile->events.items[id];
	double seconds = (double)profile->stats[STAT_THROTTLED] * MAX_THROTTLE_SECONDS;

	if (!profile->stats[STAT_THROTTLED])
		return 0;
	if (event->frequency)
		return seconds * event->frequency;
	if (event->period && event_is_clock(profile_text(profile, event->key.name)))
		return seconds * (double)SECOND / (double)event->period;
	return (double)INFINITY;
}

/* Counts samples that may belong to any row, and keeps the cause of the largest number. */
static void add_unplaced(struct gaps *gaps, double samples, const char *cause)
{
	if (samples > gaps->max_unplaced)
		gaps->cause = cause;
	gaps->max_unplaced += samples;
}

struct gaps gaps_find(const struct dataset *data, event_id event, const struct dataset *other)
{
	const struct profile *profile = &data->profile;
	struct weight total = data->event_totals[event];
	double share = (double)total.samples / (double)data->totals.samples;
	double own_lost = (double)profile_event_stat(profile, event, STAT_LOST);
	double unowned_lost = (double)profile_event_stat(profile, 0, STAT_LOST);
	double discarded = (double)(profile->stats[STAT_FILTERED] + profile->stats[STAT_IDLE]);

	/* Losses that belong to no known event are split in proportion to the events' samples. */
	struct gaps gaps = {
		.lost = own_lost + share * unowned_lost,
		.missed = (double)profile_event_stat(profile, event, STAT_MISSED) +
			  share * (double)profile_event_stat(profile, 0, STAT_MISSED),
		.kept = (double)total.samples + share * discarded,
		.sample_cost = weight_cost(total) / (double)total.samples,
		.is_wall = profile->events.items[event].flags & EVENT_WALL,
	};

	if (data->selected_samples == total.samples && discarded < 1)
		gaps.in_total = total.samples == data->totals.samples ? gaps.lost : own_lost;

	/* Wall-clock time outlives a lost sample: it is kept, under NO_STACK_NAME. */
	double unplaced = own_lost + unowned_lost;
	if (gaps.is_wall && unplaced > 0) {
		gaps.lost = gaps.in_total = 0;
		unplaced = (double)data->totals.no_stack;
	}
	add_unplaced(&gaps, unplaced, "samples were lost");
	add_unplaced(&gaps, max_throttled_samples(profile, event), "the kernel throttled sampling");
	/* If both sides used --filter, assume that the user wants to compare what it kept. */
	if (!other->profile.stats[STAT_FILTERED])
		add_unplaced(&gaps, (double)profile->stats[STAT_FILTERED],
			     "--filter discarded samples on this side only");
	if (!dataset_is_complete(data))
		add_unplaced(&gaps, (double)INFINITY, "the session is incomplete");
	if (gaps.missed > gaps.max_unplaced)
		gaps.cause = "the kernel's timer missed samples";
	return gaps;
}
