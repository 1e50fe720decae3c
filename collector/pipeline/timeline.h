// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Gives counted samples their time. A traced run keeps each sample with its own. Any other run
 * counts by the second, from its first sample on, and through all the files of a rotation.
 */
#pragma once

#include "libsession/profile.h"

struct timeline {
	struct profile *profile;
	bool is_traced;
	bool is_live;		/* the samples' clock is our own CLOCK_MONOTONIC */
	struct clock_link link; /* all zeroes while there is none */
	clock_link_id link_id;	/* in the profile; 0 until it is needed */
};

/* In a live run, the first call makes `time` the start of second 0. */
void timeline_begin(struct timeline *timeline, uint64_t time);

/* Notices if the wall clock has been set, or the machine was suspended. Call it periodically. */
void timeline_poll(struct timeline *timeline);

/* Call it when the profile is replaced. */
static inline void timeline_reset(struct timeline *timeline)
{
	timeline->link_id = 0;
}

/* Gives the sample its link, which the calls below need. */
MUST_CHECK struct error *timeline_link(struct timeline *timeline, struct profile_sample *sample);

/* Adds the sample to the counts. A long wait is divided among the seconds that it lasted. */
MUST_CHECK struct error *timeline_count(const struct timeline *timeline,
					const struct profile_sample *sample);

/* Undoes that, so that the sample can be counted under a better name. */
MUST_CHECK struct error *timeline_uncount(const struct timeline *timeline,
					  const struct profile_sample *sample);

/* Adds the sample to the trace, if the run has one. Call it once the sample's names are final. */
MUST_CHECK struct error *timeline_trace(const struct timeline *timeline,
					const struct profile_sample *sample);

/* When the second that holds `time` ends; 0 before the first sample. */
uint64_t timeline_end_of_second(const struct timeline *timeline, uint64_t time);
