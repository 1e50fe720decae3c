// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The collector's handle on hotbin-parse and its workers. The helper starts at the first need, and
 * again if it has died or hangs. It exits when the collector's end of its socket closes.
 *
 * Any thread may start a worker and talk to it. Errors are clauses that can follow "PATH: ".
 */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "libimage/block.h"
#include "libimage/protocol.h"

/* The errnum of an error that is the helper's fault and not the file's, so a retry may succeed. */
#define HELPER_LOST ECONNRESET

struct helper {
	pthread_mutex_t lock;
	pid_t pid; /* 0 while none runs */
	int control;
	bool last_start_failed;
	bool has_warned;
	bool is_cancelled;
};

struct worker {
	int channel;
	int status;
	uint64_t timeout;
	uint64_t deadline; /* on CLOCK_MONOTONIC */
};

void helper_init(struct helper *helper);
void helper_deinit(struct helper *helper);

/* Kills the helper and its workers for good, so that every conversation fails at once. */
void helper_cancel(struct helper *helper);

/* The whole conversation must end within `timeout`. After a failure too, call worker_stop(). */
MUST_CHECK struct error *worker_start(struct worker *worker, struct helper *helper,
				      uint64_t timeout);
void worker_stop(struct worker *worker);

/* `fd` may be -1. */
MUST_CHECK struct error *worker_send(struct worker *worker, const void *bytes, size_t size, int fd);
MUST_CHECK struct error *worker_send_files(struct worker *worker, const struct descriptors *files);
MUST_CHECK struct error *worker_receive_block(struct worker *worker, struct block **block);
