// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The thread that empties the rings into a queue. It does nothing else, because a ring can fill in
 * less time than it takes to read one ELF file.
 */
#pragma once

#include <stdatomic.h>

#include "collector/live/queue.h"
#include "collector/live/sampler.h"
#include "collector/pipeline/stack_tops.h"

struct drain {
	struct sampler *sampler;
	const struct stack_tops *tops;
	struct queue queue;
	int ready_fd; /* an eventfd, readable when there is news for drain_news() */
	int stop_fd;
	int epoll_fd;
	bool is_running;
	pthread_t thread;
	uint64_t *scratch;

	_Atomic uint64_t horizon;
	_Atomic uint64_t gap_time;
	_Atomic uint64_t dropped_samples;
	_Atomic uint64_t dropped_records;
};

#define DRAIN_CLOSED ((struct drain){ .ready_fd = -1, .stop_fd = -1, .epoll_fd = -1 })

struct drain_news {
	uint64_t horizon;  /* every record up to this time is in the queue */
	uint64_t gap_time; /* if not 0, mapping or task records may be missing after this time */
	struct losses dropped; /* for want of room in the queue, since the last news */
};

/* The drain must stay in place. It needs drain_deinit() after a failure too. */
MUST_CHECK struct error *drain_start(struct drain *drain, struct sampler *sampler,
				     const struct stack_tops *tops);

/* Call this before reading the queue, so that the horizon holds for what is read. */
struct drain_news drain_news(struct drain *drain);

/* Empties the rings once more, and ends the thread. */
void drain_stop(struct drain *drain);

void drain_deinit(struct drain *drain);
