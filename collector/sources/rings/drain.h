// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The thread that empties the rings into a queue. It does nothing else, because a ring can fill in
 * less time than it takes to read one ELF file.
 */
#pragma once

#include <stdatomic.h>

#include "collector/pipeline/stack_tops.h"
#include "collector/sources/perf/queue.h"
#include "collector/sources/rings/sampler.h"

/* Records that were dropped because the queue was full. */
struct drops {
	_Atomic uint64_t count;
	_Atomic uint64_t since; /* a time before the first of them */
};

struct drain {
	struct sampler *sampler;
	const struct stack_tops *tops;
	struct queue queue;
	int ready_fd; /* an eventfd, readable when drain_flush_time() has advanced */
	int stop_fd;
	int hurry_fd;	      /* an eventfd that asks for a pass at once */
	int epoll_fd;	      /* watches `stop_fd` and every ring */
	int samples_epoll_fd; /* the same without the sideband rings */
	bool is_running;
	pthread_t thread;
	uint64_t *scratch;

	uint64_t sideband_id;
	uint32_t busy_passes; /* consecutive passes with sideband records, since the last exec */
	uint64_t last_pass;   /* when the last pass over the rings began */
	uint64_t this_pass;   /* the same for the one in progress */
	uint64_t last_switch; /* and for the last one that found a switch record */
	uint64_t wake_at;     /* the pipeline's thread is woken by this time */
	size_t batch_bytes;   /* queued since it was last woken */

	atomic_bool needs_low_latency; /* the reader sets it: see pipeline_needs_low_latency() */
	_Atomic uint64_t flush_time;
	atomic_bool targets_have_exited; /* see sampler_all_targets_exited() */
	struct drops *dropped_samples;	 /* for each event */
	struct drops dropped_records;
};

#define DRAIN_CLOSED                     \
	((struct drain){ .ready_fd = -1, \
			 .stop_fd = -1,  \
			 .hurry_fd = -1, \
			 .epoll_fd = -1, \
			 .samples_epoll_fd = -1 })

/* The drain must not be moved. It needs drain_deinit() after a failure too. */
MUST_CHECK struct error *drain_start(struct drain *drain, struct sampler *sampler,
				     const struct stack_tops *tops);

/*
 * Returns a time up to which every record is accounted for: it is in the queue, or counted in a
 * struct drops, or its ring has `full_since` set. Call this before reading any of the three. It
 * also clears `ready_fd`.
 */
uint64_t drain_flush_time(struct drain *drain);

/* Blocks until drain_flush_time() would give at least `time`, which must not be in the future. */
void drain_await(struct drain *drain, uint64_t time);

/* Empties the rings once more, and ends the thread. */
void drain_stop(struct drain *drain);

/* Starts the thread again after drain_stop(). */
MUST_CHECK struct error *drain_resume(struct drain *drain);

void drain_deinit(struct drain *drain);
