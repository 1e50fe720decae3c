// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/scaling.h"

#include "libbase/macros.h"

enum {
	FULL_SHARE = 10000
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

/* Scales `value`, which was counted during `running` out of `enabled` nanoseconds. */
static uint64_t extrapolate(uint64_t value, uint64_t running, uint64_t enabled)
{
	if (!running || running >= enabled)
		return value;
	long double estimate =
		(long double)value * (long double)enabled / (long double)running + 0.5L;
	return estimate < (long double)UINT64_MAX ? (uint64_t)estimate : UINT64_MAX;
}

void total_add(struct total *total, struct counter_reading reading)
{
	uint64_t scaled = extrapolate(reading.value, reading.running, reading.enabled);

	total->raw.value += reading.value;
	total->raw.enabled += reading.enabled;
	/* Core types are read one after the other, so `running` can slightly exceed `enabled`. */
	total->raw.running += MIN(reading.running, reading.enabled);
	total->scaled += MIN(scaled, UINT64_MAX - total->scaled);
	if (!reading.running)
		total->not_counted_time += reading.enabled;
}

bool total_is_counted(const struct total *total)
{
	return total->raw.running || !total->raw.enabled;
}

bool total_is_scaled(const struct total *total)
{
	return !total->is_partial && total->raw.running && total->raw.running < total->raw.enabled;
}

uint64_t total_estimate(const struct total *total)
{
	if (total->is_partial)
		return total->raw.value;
	return extrapolate(total->scaled, total->raw.enabled - total->not_counted_time,
			   total->raw.enabled);
}

uint64_t total_share(const struct total *total)
{
	if (total->raw.running == total->raw.enabled)
		return FULL_SHARE;
	return (uint64_t)((long double)total->raw.running * FULL_SHARE /
			  (long double)total->raw.enabled);
}
