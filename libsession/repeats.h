// SPDX-License-Identifier: GPL-3.0-or-later
/* The single samples of a trace item, which lie evenly over its period and end at its time. */
#pragma once

#include "libsession/profile.h"

/* The sum of the periods of the first `count` samples. */
static inline uint64_t repeats_period(const struct profile_sample *item, uint64_t count)
{
	uint64_t samples = item->repeats + 1;
	return item->period / samples * count + MIN(count, item->period % samples);
}

/* The time of a sample. `index` runs from 0 to item->repeats. */
static inline uint64_t repeats_time(const struct profile_sample *item, uint64_t index)
{
	if (index == item->repeats)
		return item->time;
	return item->time - item->period + repeats_period(item, index + 1);
}

/* The number of samples that lie before `time`. */
static inline uint64_t repeats_before(const struct profile_sample *item, uint64_t time)
{
	uint64_t low = 0;
	uint64_t high = item->repeats + 1;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (repeats_time(item, middle) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The item for the samples from `first` up to `end`, which is not included and is above `first`. */
static inline struct profile_sample repeats_slice(const struct profile_sample *item, uint64_t first,
						  uint64_t end)
{
	if (!item->repeats)
		return *item;
	return (struct profile_sample){
		.time = repeats_time(item, end - 1),
		.period = repeats_period(item, end) - repeats_period(item, first),
		.site = item->site,
		.repeats = end - first - 1,
	};
}

static inline uint64_t trace_samples(const struct profile *profile)
{
	uint64_t samples = 0;
	FOR_EACH(item, &profile->trace)
		samples += profile_sample_weight(item).samples;
	return samples;
}
