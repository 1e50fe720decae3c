// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/time_axis.h"

#include "libsession/repeats.h"

static void extend(struct time_span *span, uint64_t first, uint64_t last)
{
	span->first = MIN(span->first, first);
	span->last = MAX(span->last, last);
}

static void add_samples(struct time_axis *axis, clock_link_id link, struct time_span times,
			uint64_t samples)
{
	extend(&axis->own_span, times.first, times.last);
	if (!link)
		return;
	extend(&axis->wall_span, link_to_wall(axis->profile, link, times.first),
	       link_to_wall(axis->profile, link, times.last));
	axis->linked_samples += samples;
}

static bool has_several_recordings(const struct profile *profile)
{
	FOR_EACH_DEFINED(link, &profile->links) {
		if (link->origin != profile->links.items[1].origin)
			return true;
	}
	return false;
}

struct time_axis time_axis_of(const struct profile *profile)
{
	const struct time_span empty = { UINT64_MAX, 0 };
	struct time_axis axis = { profile, .own_span = empty, .wall_span = empty };

	/* A time of 0 means unknown, as in some imported text. */
	FOR_EACH(sample, &profile->trace) {
		if (!sample->time)
			continue;
		uint64_t samples = profile_sample_weight(sample).samples;
		add_samples(&axis, sample->site.link,
			    (struct time_span){ repeats_time(sample, 0), sample->time }, samples);
		axis.traced_samples += samples;
	}
	FOR_EACH(count, &profile->counts) {
		if (!count->site.link)
			continue;
		uint64_t start = second_start(profile, &count->site);
		add_samples(&axis, count->site.link, (struct time_span){ start, start + SECOND },
			    count->weight.samples);
		axis.counted_samples += count->weight.samples;
	}
	axis.is_wall = axis.linked_samples == axis.traced_samples + axis.counted_samples &&
		       has_several_recordings(profile);
	axis.span = axis.is_wall ? axis.wall_span : axis.own_span;
	return axis;
}
