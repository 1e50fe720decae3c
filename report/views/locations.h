// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names the place where a thread spent its time, in a few functions.
 *
 * That is a call_site. But many programs do all their waiting in one function: in PostgreSQL, an
 * idle process and one that waits for a lock are both in WaitEventSetWait. So a wait's location
 * also has the callers that tell it from the other waits at its call site.
 */
#pragma once

#include "report/data/dataset.h"

/* An index among the nodes. 0 means none. */
typedef uint32_t location_id;

/* A location is a list of functions, from this one inwards. Lists share their inner parts. */
struct location {
	struct location_key {
		location_id inner;
		function_id function;
		uint32_t is_above_call_site;
	} key;
	uint64_t blocked_time; /* of all stacks that pass through it, in nanoseconds */
	bool is_shown;	       /* false for a caller that tells no waits apart */
	bool is_in_program;    /* as in struct call_site; only set for a wait */
};

/* Starts as all zeroes. */
struct locations {
	TABLE(struct location_key, struct location) nodes;
	location_id *by_count; /* in the order of the dataset's counts; 0 for one with no state */
};

/* A caller tells waits apart if at least `min_time` passes through it, and as much does not. */
MUST_CHECK struct error *locations_build(struct locations *locations, struct dataset *data,
					 uint64_t min_time);
void locations_deinit(struct locations *locations);
