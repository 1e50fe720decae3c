// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/coverage.h"

#include "collector/events/policy.h"
#include "libbase/clock.h"

static const double min_coverage = 0.7;
static const double min_missing_samples = 30;

/* The CPU time between two samples, or 0 for an event that is not proportional to time. */
static double nanoseconds_per_sample(const struct perf_event_attr *attr)
{
	bool is_clock = event_attr_is_clock(attr);
	if (attr->freq)
		return is_clock || event_attr_is_cycles(attr)
			       ? (double)SECOND / (double)attr->sample_freq
			       : 0;
	return is_clock ? (double)attr->sample_period : 0;
}

struct error *coverage_check(struct pipeline *pipeline, const struct event_list *events,
			     uint64_t cpu_time)
{
	const struct pipeline_totals *totals = pipeline_get_totals(pipeline);
	const uint64_t *stats = totals->stats;
	const struct event *event = events->events.items;
	const struct perf_event_attr *attr = &event->encodings.items->attr;
	double period = nanoseconds_per_sample(attr);
	bool chose_one_mode =
		attr->exclude_user || (attr->exclude_kernel && !event->kernel_refused);
	if (events->events.count > 1 || period <= 0 || chose_one_mode || stats[STAT_THROTTLED])
		return NULL;

	double expected = (double)cpu_time / period;
	double seen = (double)(totals->counts.samples + stats[STAT_LOST] + stats[STAT_MISSED] +
			       stats[STAT_FILTERED]);
	if (seen >= expected * min_coverage || expected - seen < min_missing_samples)
		return NULL;

	AUTO_BUFFER struct buffer note = { 0 };
	buffer_printf(&note,
		      "samples cover only %.0f%% of the %.2f s of CPU time used: the rest "
		      "probably went to %sthreads that lived less than one period (%g ms); %s%s",
		      100 * seen / expected, (double)cpu_time / SECOND,
		      event->kernel_refused ? "the kernel, or to " : "", period / MILLISECOND,
		      attr->freq ? "raise -F" : "shorten the period in -e",
		      perf_allows_system_wide() ? ", or record with --system-wide" : "");
	TRY(buffer_check(&note));
	return pipeline_add_note(pipeline, buffer_text(&note));
}
