// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Wall-clock time by thread and state. Every thread has about the same total, so ordering by time
 * would say nothing, and a pool of idle workers would fill the report. The threads that did
 * something come first, and a pool takes one row.
 */
#pragma once

#include "report/views/locations.h"

enum {
	MAX_ROW_LOCATIONS = 3
};

/* The time of one row at one location, in nanoseconds. */
struct location_time {
	location_id location;
	bool is_no_stack;
	uint64_t time;
	uint64_t blocked_time;
};

struct thread_id {
	uint32_t pid;
	uint32_t tid;
};

/* In the order of the report. */
enum thread_activity {
	THREAD_ACTIVE,
	THREAD_IDLE,  /* blocked in one location nearly throughout, and hardly ever running */
	THREAD_BRIEF, /* too short-lived to matter beside the longest thread */
};

/* One thread, or a pool: similar threads that were blocked in the same location. */
struct thread_row {
	struct thread_id id; /* of a pool, its busiest thread's */
	task_id task;	     /* that thread's last, for its name */
	uint32_t threads;
	bool names_differ; /* within the pool, after thread_name_stem() */
	enum thread_activity activity;
	bool waits_in_program;	   /* its first location is a wait in the program's own code */
	uint64_t time[RUN_STATES]; /* in nanoseconds */
	enum run_state state;	   /* the one in which the thread `id` has the most time */

	/*
	 * The location with the most time, and then others that matter; the rest are all zeroes. A
	 * worker mostly waits for work, so it is the others that say why the work is slow.
	 */
	struct location_time locations[MAX_ROW_LOCATIONS];
};

/* Starts as all zeroes. */
struct thread_summary {
	VECTOR(struct thread_row) rows;
	struct locations locations;
	bool first_row_stands_out; /* false if it is just one of several idle rows */
	SET(struct thread_id)
	idle_pool_threads; /* without main threads, for which a user may wait */
};

enum thread_summary_style {
	THREAD_SUMMARY_PLAIN, /* for scripts: a location is a call site, and the first row stands
				 out */
	THREAD_SUMMARY_DETAILED,
};

/* Takes the selected samples that have a state. */
MUST_CHECK struct error *thread_summary_build(struct thread_summary *summary, struct dataset *data,
					      enum thread_summary_style style);
void thread_summary_deinit(struct thread_summary *summary);

/* Adds the threads and times of `row` to `sum`. */
void thread_row_add(struct thread_row *sum, const struct thread_row *row);
uint64_t thread_row_total(const struct thread_row *row);

/* The length of the part of a name that a pool's threads share: "worker-" in "worker-12". */
size_t thread_name_stem(const char *name);
