// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/intervals.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	MAX_INTERVALS = 400,
	MIN_INTERVALS = 25,
	MAX_CELLS = 250000, /* intervals times threads: a thread that waits has a count in each */
};

uint64_t intervals_choose_length(const struct time_axis *axis)
{
	static const uint64_t steps[] = { 1, 2, 5 };
	uint64_t limit = MAX_CELLS / axis->profile->tasks.count;
	uint64_t shortest = (axis->span.last - axis->span.first) /
			    MAX(MIN(limit, MAX_INTERVALS), MIN_INTERVALS);

	for (uint64_t unit = axis->counted_samples ? SECOND : MILLISECOND;; unit *= 10) {
		for (size_t i = 0; i < ARRAY_COUNT(steps); i++) {
			if (steps[i] * unit >= shortest)
				return steps[i] * unit;
		}
	}
}

static void write_seconds(struct interval *interval)
{
	char *text = interval->seconds;
	int length = snprintf(text, sizeof(interval->seconds), "%" PRIu64 ".%09" PRIu64,
			      interval->start / SECOND, interval->start % SECOND);

	while (text[length - 1] == '0')
		length--;
	text[length - (text[length - 1] == '.')] = '\0';
}

struct error *intervals_find(interval_table *intervals, const struct time_axis *axis,
			     uint64_t length, clock_link_id link, uint64_t time, uint32_t *id)
{
	uint64_t offset = time_axis_offset(axis, link, time);
	uint64_t start = offset - offset % length;
	struct interval *interval = table_intern(intervals, &start);
	TRY_ALLOC(interval);

	*id = table_index(intervals, interval);
	if (!*interval->seconds)
		write_seconds(interval);
	if (link && !*interval->utc.text) {
		interval->wall_time = link_to_wall(axis->profile, link, time) - (offset - start);
		interval->utc = wall_text_utc(interval->wall_time);
		interval->local = wall_text_local(interval->wall_time);
	}
	return NULL;
}
