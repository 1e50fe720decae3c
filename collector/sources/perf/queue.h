// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A bounded single-producer, single-consumer queue of bytes. The reader uses the bytes in place
 * until it releases them. Free blocks are reused in LIFO order, so a queue that stays short uses
 * little memory and stays in the CPU's cache.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "libbase/cursor.h"
#include "libbase/error.h"

#define QUEUE_BLOCK_BYTES (256 * KIB)

struct queue_block;

struct queue {
	size_t max_blocks;
	atomic_bool lacked_memory; /* an append failed although the queue was not full */

	pthread_mutex_t lock; /* guards the next five, and each block's `next` and `published` */
	struct queue_block *oldest;
	struct queue_block *newest;
	struct queue_block *spare;
	size_t spare_count;
	size_t blocks_in_use;

	/* Used by the writer only. */
	size_t written;
	size_t blocks_seen; /* blocks_in_use, when it last looked */

	/* Used by the reader only. */
	struct queue_block *reading;
	size_t read;
};

/* Bytes to read, and their position for queue_release(). Positions never decrease. */
struct queue_span {
	struct cursor bytes;
	uint64_t position;
};

MUST_CHECK struct error *queue_init(struct queue *queue, size_t max_bytes);

/* Takes a queue that is all zeroes too. */
void queue_deinit(struct queue *queue);

/*
 * For the writer. `size` is a multiple of 8, up to a block. Returns NULL if the queue is full, or
 * after setting `lacked_memory`.
 */
void *queue_append(struct queue *queue, size_t size);

/* For the writer: lets the reader see all that was appended. */
void queue_publish(struct queue *queue);

/* For the writer: how full the queue was at the last call, from 0 to 100. */
static inline size_t queue_percent_full(const struct queue *queue)
{
	return queue->blocks_seen * 100 / queue->max_blocks;
}

/* For the reader. The bytes of one queue_append() are never split between spans. */
MUST_CHECK bool queue_read(struct queue *queue, struct queue_span *span);

/* For the reader: frees the spans that it has read and whose position is below `position`. */
void queue_release(struct queue *queue, uint64_t position);
