// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Divides the selected samples into tracks, which the Firefox Profiler calls threads, and lays each
 * track's samples out in time. A track has one thread's samples of one event, for as long as that
 * thread kept its name and program.
 */
#pragma once

#include "report/data/timed_samples.h"
#include "report/export/firefox_stacks.h"

struct firefox_sample {
	uint64_t time; /* in nanoseconds from the start of the axis */
	struct weight weight;
	uint64_t work; /* the period that the thread spent running since the previous sample */
	float order; /* among equal times. It mixes the stacks, since their true order is unknown */
	uint32_t stack; /* NO_ROW in a sample without weight, which ends the one before it */
	bool is_running;
};

struct firefox_wait {
	uint64_t start;
	uint64_t end;
	uint32_t stack;
	enum firefox_category category;
};

struct firefox_track {
	struct firefox_track_key {
		uint32_t pid;
		string_id application;
		uint32_t tid;
		string_id comm;
		event_id event;
		uint32_t precision; /* enum time_precision */
	} key;
	VECTOR(struct firefox_sample) samples; /* in the order of time */
	VECTOR(struct firefox_wait) waits;
	struct weight total;
};

/* All zeroes is empty. */
struct firefox_tracks {
	VECTOR(struct firefox_track) all; /* in the order of their keys */
	struct time_axis axis;
	uint64_t samples[TIME_PRECISIONS];
	bool has_groups; /* some rows stand for several samples */
};

/* Adds the samples' stacks to `stacks`, whose dataset they come from. */
MUST_CHECK struct error *firefox_tracks_build(struct firefox_tracks *tracks,
					      struct firefox_stacks *stacks);
void firefox_tracks_deinit(struct firefox_tracks *tracks);

/* Whether the event's periods are nanoseconds. */
bool event_counts_time(const struct profile *profile, event_id event);

/* For titles, where times are not exact. */
static inline const char *precision_name(enum time_precision precision)
{
	return precision == TIME_SECOND ? "by the second" : "no times";
}
