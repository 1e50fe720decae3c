// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/scaling.h"

#include "libbase/macros.h"

enum {
	WHOLE_SHARE = 10000
};

struct counter_reading reading_since(struct counter_reading now, struct counter_reading before)
{
	return (struct counter_reading){
		.value = now.value - MIN(before.value, now.value),
		.enabled = now.enabled - MIN(before.enabled, now.enabled),
		.running = now.running - MIN(before.running, now.running),
	};
}

struct counter_reading reading_join_cores(struct counter_reading one, struct counter_reading other)
{
	return (struct counter_reading){
		.value = one.value + other.value,
		.enabled = MAX(one.enabled, other.enabled),
		.running = one.running + other.running,
	};
}

/* What `value`, seen in `part` of the time, comes to in the `whole`. */
static uint64_t extrapolate(uint64_t value, uint64_t part, uint64_t whole)
{
	if (!part || part >= whole)
		return value;
	long double estimate = (long double)value * (long double)whole / (long double)part + 0.5L;
	return estimate < (long double)UINT64_MAX ? (uint64_t)estimate : UINT64_MAX;
}

void total_add(struct total *total, struct counter_reading reading)
{
	uint64_t scaled = extrapolate(reading.value, reading.running, reading.enabled);

	total->raw.value += reading.value;
	total->raw.enabled += reading.enabled;
	/* Kinds of core are read one after the other, so their times may overlap a little. */
	total->raw.running += MIN(reading.running, reading.enabled);
	total->scaled += MIN(scaled, UINT64_MAX - total->scaled);
	if (!reading.running)
		total->starved += reading.enabled;
}

bool total_is_counted(const struct total *total)
{
	return total->raw.running || !total->raw.enabled;
}

bool total_is_scaled(const struct total *total)
{
	return total->raw.running && total->raw.running < total->raw.enabled;
}

uint64_t total_estimate(const struct total *total)
{
	return extrapolate(total->scaled, total->raw.enabled - total->starved, total->raw.enabled);
}

uint64_t total_share(const struct total *total)
{
	if (total->raw.running == total->raw.enabled)
		return WHOLE_SHARE;
	return (uint64_t)((long double)total->raw.running * WHOLE_SHARE /
			  (long double)total->raw.enabled);
}
