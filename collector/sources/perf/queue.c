// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf/queue.h"

/* Free blocks beyond this number are returned to malloc, so a burst does not pin memory. */
enum {
	MAX_SPARE_BLOCKS = 32
};

struct queue_block {
	struct queue_block *next;
	uint64_t position;
	size_t published;
	_Alignas(uint64_t) uint8_t bytes[];
};

static struct queue_block *create_block(void)
{
	return malloc(sizeof(struct queue_block) + QUEUE_BLOCK_BYTES);
}

struct error *queue_init(struct queue *queue, size_t max_bytes)
{
	struct queue_block *first = create_block();
	TRY_ALLOC(first);
	*first = (struct queue_block){ 0 };
	*queue = (struct queue){
		.max_blocks = MAX(max_bytes / QUEUE_BLOCK_BYTES, 2),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.oldest = first,
		.newest = first,
		.reading = first,
		.blocks_in_use = 1,
	};
	return NULL;
}

static void free_blocks(struct queue_block *block)
{
	while (block) {
		struct queue_block *next = block->next;
		free(block);
		block = next;
	}
}

void queue_deinit(struct queue *queue)
{
	free_blocks(TAKE(queue->oldest));
	free_blocks(TAKE(queue->spare));
}

/* With the lock held. */
static bool add_block(struct queue *queue)
{
	if (queue->blocks_in_use == queue->max_blocks)
		return false;

	struct queue_block *block = queue->spare;
	if (block) {
		queue->spare = block->next;
		queue->spare_count--;
	} else {
		block = create_block();
	}
	if (!block) {
		queue->lacked_memory = true;
		return false;
	}

	*block = (struct queue_block){ .position = queue->newest->position + 1 };
	queue->newest->published = queue->written;
	queue->newest->next = block;
	queue->newest = block;
	queue->written = 0;
	queue->blocks_in_use++;
	return true;
}

void *queue_append(struct queue *queue, size_t size)
{
	if (size > QUEUE_BLOCK_BYTES - queue->written) {
		pthread_mutex_lock(&queue->lock);
		bool added = add_block(queue);
		queue->blocks_seen = queue->blocks_in_use;
		pthread_mutex_unlock(&queue->lock);
		if (!added)
			return NULL;
	}
	queue->written += size;
	return queue->newest->bytes + queue->written - size;
}

void queue_publish(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->newest->published = queue->written;
	queue->blocks_seen = queue->blocks_in_use;
	pthread_mutex_unlock(&queue->lock);
}

bool queue_read(struct queue *queue, struct queue_span *span)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->read == queue->reading->published && queue->reading->next) {
		queue->reading = queue->reading->next;
		queue->read = 0;
	}
	size_t size = queue->reading->published - queue->read;
	pthread_mutex_unlock(&queue->lock);

	span->bytes = cursor_over(queue->reading->bytes + queue->read, size);
	span->position = queue->reading->position;
	queue->read += size;
	return size > 0;
}

void queue_release(struct queue *queue, uint64_t position)
{
	struct queue_block *surplus = NULL;

	pthread_mutex_lock(&queue->lock);
	while (queue->oldest != queue->reading && queue->oldest->position < position) {
		struct queue_block *block = queue->oldest;
		bool is_kept = queue->spare_count < MAX_SPARE_BLOCKS;
		struct queue_block **list = is_kept ? &queue->spare : &surplus;

		queue->oldest = block->next;
		block->next = *list;
		*list = block;
		queue->spare_count += is_kept;
		queue->blocks_in_use--;
	}
	pthread_mutex_unlock(&queue->lock);
	free_blocks(surplus);
}
