// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Wall-clock time by thread and state. Every thread has about the same total, so ordering by time
 * would say nothing, and a pool of idle workers would fill the report. The threads that did
 * something come first, and a pool takes one row.
 */
#pragma once

#include "report/data/dataset.h"

/* Where time was spent: the functions of a call_site. */
struct thread_location {
	function_id caller;
	function_id callee; /* plus one, or 0 for none */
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
	uint64_t time[RUN_STATES];	 /* in nanoseconds */
	struct thread_location location; /* the one with the most time */
	uint64_t location_time;
	enum run_state state; /* the one in which the thread `id` has the most time */
};

/* Starts as all zeroes. */
struct thread_summary {
	VECTOR(struct thread_row) rows;
	SET(struct thread_id) idle_pool_threads;
};

/* Takes the selected samples that have a state. */
MUST_CHECK struct error *thread_summary_build(struct thread_summary *summary, struct dataset *data);
void thread_summary_deinit(struct thread_summary *summary);

/* Adds the threads and times of `row` to `sum`. */
void thread_row_add(struct thread_row *sum, const struct thread_row *row);
uint64_t thread_row_total(const struct thread_row *row);

/* The length of the part of a name that a pool's threads share: "worker-" in "worker-12". */
size_t thread_name_stem(const char *name);
