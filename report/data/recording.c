// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/recording.h"

/* The kernel counts CPU time in steps of 10 ms. */
enum {
	MIN_MEASURED_MILLISECONDS = 100
};

/* Negative if there is too little time to tell. */
static double busy_percent(const uint64_t stats[STAT_KINDS])
{
	double total = (double)stats[STAT_CPU_BUSY] + (double)stats[STAT_CPU_OTHER];
	return total < MIN_MEASURED_MILLISECONDS ? -1 : 100 * (double)stats[STAT_CPU_BUSY] / total;
}

static void keep_earlier(uint64_t *earliest, uint64_t time)
{
	if (time && (!*earliest || time < *earliest))
		*earliest = time;
}

struct recording_summary recording_summarize(const struct profile *profile)
{
	struct recording_summary summary = {
		.duration = profile->stats[STAT_DURATION],
		.busy_percent = busy_percent(profile->stats),
		.cpu_count = profile->runs.items[profile->runs.count - 1].cpu_count,
	};
	bool has_import = false;

	/* An import's `started` is only when its file was last changed. */
	FOR_EACH_DEFINED(run, &profile->runs) {
		has_import |= run->flags & RUN_IMPORTED;
		keep_earlier(&summary.started, run->flags & RUN_IMPORTED ? 0 : run->started);
		if (run->cpu_count != summary.cpu_count)
			summary.cpu_count = 0;
	}
	FOR_EACH_DEFINED(link, &profile->links)
		keep_earlier(&summary.started, has_import ? link->wall_time : 0);
	return summary;
}
