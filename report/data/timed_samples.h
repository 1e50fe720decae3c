// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Lists every selected sample once, with the best time that is known for it. One dataset may have
 * all three kinds of time, since its runs may have been recorded in different ways.
 */
#pragma once

#include "report/data/dataset.h"

enum time_precision {
	TIME_EXACT,   /* from a trace */
	TIME_SECOND,  /* from counts by the second */
	TIME_UNKNOWN, /* recorded by an early release, or imported without times */
	TIME_PRECISIONS,
};

struct timed_sample {
	/*
	 * A trace item or a count, whose key has no link. Its time is in nanoseconds from the start
	 * of the axis: that of the last sample, or the start of the second, or 0 if it is unknown.
	 * Only in a trace item are the repeats spread over the period.
	 */
	struct profile_sample item;
	enum time_precision precision;
};

typedef struct error *timed_sample_visitor(void *context, const struct timed_sample *sample);

/*
 * Visits the samples in no particular order. The selection must have had `keeps_times`, and `axis`
 * is that of the dataset's profile.
 */
MUST_CHECK struct error *timed_samples_visit(const struct dataset *data,
					     const struct time_axis *axis,
					     timed_sample_visitor *visit, void *context);
