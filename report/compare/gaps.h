// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The cost that a side's samples do not show, because samples were lost, missed or never recorded.
 * It cannot be attributed to rows, so a row's cost is an estimate between two bounds.
 */
#pragma once

#include "libbase/text.h"
#include "libsession/profile.h"

struct dataset;

/* All zeroes means that nothing is missing. */
struct gaps {
	/* Each of these is a number of samples of the compared event. */
	double lost;
	double missed;
	double kept; /* the samples that the kernel delivered, selected or not */

	double max_unplaced; /* the most that any one row may lack; INFINITY if unbounded */
	double in_total;     /* how many are known to belong to the selection as a whole */

	double sample_cost; /* the mean number of events that a sample stands for */
	bool is_wall;	    /* the event is wall-clock time */
	const char *cause;  /* the main one, as a clause; NULL if there is none */
};

/* Whether the event of this name counts nanoseconds. */
static inline bool event_is_clock(const char *name)
{
	return text_starts_with(name, "cpu-clock") || text_starts_with(name, "task-clock") ||
	       text_starts_with(name, "wall-clock");
}

/* `other` is the other side. */
struct gaps gaps_find(const struct dataset *data, event_id event, const struct dataset *other);

/*
 * The factor that corrects a cost, assuming that the missing samples were distributed like the kept
 * ones.
 */
static inline double gaps_scale(const struct gaps *gaps)
{
	return gaps->kept > 0 ? 1 + (gaps->lost + gaps->missed) / gaps->kept : 1;
}

/* The events that the samples stand for, or the samples where no period was recorded. */
static inline double weight_cost(struct weight weight)
{
	return (double)(weight.period ? weight.period : weight.samples);
}

static inline double gaps_estimate_cost(const struct gaps *gaps, struct weight weight)
{
	return weight_cost(weight) * gaps_scale(gaps);
}
