// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/drain.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "collector/live/thread.h"
#include "collector/live/trim.h"
#include "libbase/clock.h"
#include "libbase/file.h"

#define FLAT_QUEUE_BYTES (16 * MIB)
#define STACK_QUEUE_BYTES (48 * MIB)

/* The kernel stamps a record shortly before it writes it. */
#define STAMP_TO_WRITE (10 * MILLISECOND)

enum {
	/* Slow samples never reach a ring's watermark, and are fetched this often. */
	LONGEST_WAIT_MS = 100,

	/* The horizon soon passes a record that woke us, while its process may still live. */
	FOLLOW_UP_MS = 15,
};

/* As the queue fills, stacks go first and then samples. Mapping and task records get the rest. */
enum {
	STACKS_MOST_PERCENT = 75,
	SAMPLES_MOST_PERCENT = 95
};

/* The largest sample without its copy of the stack, and the largest mapping record. */
#define SAMPLE_RECORD_BYTES (2 * KIB)
#define SIDEBAND_RECORD_BYTES ((size_t)PATH_MAX + 256)

static bool enqueue(struct drain *drain, const struct perf_event_header *record)
{
	void *room = queue_append(&drain->queue, record->size);
	if (room)
		memcpy(room, record, record->size);
	return room;
}

static bool enqueue_sample(struct drain *drain, const struct perf_event_header *record)
{
	size_t fullness = queue_percent_full(&drain->queue);
	if (fullness > SAMPLES_MOST_PERCENT)
		return false;

	struct trim trim;
	if (drain->sampler->options.stacks == STACKS_NONE ||
	    !trim_plan(&trim, &drain->sampler->decoder, drain->tops,
		       cursor_over(record, record->size), fullness <= STACKS_MOST_PERCENT))
		return enqueue(drain, record);

	void *room = queue_append(&drain->queue, trim.size);
	if (room)
		trim_write(&trim, room);
	return room;
}

static void empty_sample_ring(struct drain *drain, struct ring *ring)
{
	ring_poll(ring, drain->sampler->options.stack_bytes + SAMPLE_RECORD_BYTES);
	for (const struct perf_event_header *record; (record = ring_peek(ring, drain->scratch));) {
		if (record->type != PERF_RECORD_SAMPLE)
			enqueue(drain, record);
		else if (!enqueue_sample(drain, record))
			drain->dropped_samples++;
		ring_consume(ring, record);
	}
}

static void note_gap(struct drain *drain, const struct perf_event_header *last)
{
	struct cursor bytes = cursor_over(last, last->size);
	struct record record;
	if (!drain->gap_time && decode_record(&drain->sampler->decoder, &bytes, &record))
		drain->gap_time = record.time;
}

static void empty_sideband_ring(struct drain *drain, struct ring *ring)
{
	ring_poll(ring, SIDEBAND_RECORD_BYTES);
	for (const struct perf_event_header *record; (record = ring_peek(ring, drain->scratch));) {
		bool is_dropped = !enqueue(drain, record);
		if (is_dropped)
			drain->dropped_records++;
		if (is_dropped || (ring->may_hide_loss && ring->tail + record->size == ring->head))
			note_gap(drain, record);
		ring_consume(ring, record);
	}
}

static void empty_rings(struct drain *drain)
{
	uint64_t began = clock_now(CLOCK_MONOTONIC);

	FOR_EACH(rings, &drain->sampler->rings) {
		empty_sideband_ring(drain, &rings->sideband);
		empty_sample_ring(drain, &rings->samples);
	}
	queue_publish(&drain->queue);
	drain->horizon = began - STAMP_TO_WRITE;
	eventfd_write(drain->ready_fd, 1);
}

static void *run(void *context)
{
	struct drain *drain = context;

	thread_raise_priority();
	int timeout = LONGEST_WAIT_MS;
	for (bool is_last = false; !is_last;) {
		struct epoll_event woken[64];
		int count = epoll_wait(drain->epoll_fd, woken, ARRAY_COUNT(woken), timeout);
		timeout = count > 0 ? FOLLOW_UP_MS : LONGEST_WAIT_MS;
		for (int i = 0; i < count; i++)
			is_last |= woken[i].data.fd == drain->stop_fd;
		empty_rings(drain);
	}
	return NULL;
}

static struct error *watch(struct drain *drain, int fd)
{
	struct epoll_event interest = { .events = EPOLLIN, .data.fd = fd };
	if (epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &interest) < 0)
		return error_errno(errno, "cannot watch the ring buffers");
	return NULL;
}

struct error *drain_start(struct drain *drain, struct sampler *sampler,
			  const struct stack_tops *tops)
{
	*drain = DRAIN_CLOSED;
	drain->sampler = sampler;
	drain->tops = tops;
	drain->scratch = malloc(RECORD_MOST_BYTES);
	TRY_ALLOC(drain->scratch);
	TRY(queue_init(&drain->queue, sampler->options.stacks == STACKS_NONE ? FLAT_QUEUE_BYTES
									     : STACK_QUEUE_BYTES));

	drain->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->stop_fd = eventfd(0, EFD_CLOEXEC);
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (drain->ready_fd < 0 || drain->stop_fd < 0 || drain->epoll_fd < 0)
		return error_errno(errno, "cannot watch the ring buffers");
	TRY(watch(drain, drain->stop_fd));
	FOR_EACH(rings, &sampler->rings) {
		TRY(watch(drain, rings->samples.fd));
		TRY(watch(drain, rings->sideband.fd));
	}

	/* A ring that has filled up meanwhile would never wake the thread. */
	empty_rings(drain);

	TRY(thread_start(&drain->thread, run, drain, "reads samples"));
	drain->is_running = true;
	return NULL;
}

struct drain_news drain_news(struct drain *drain)
{
	eventfd_t ignored;
	eventfd_read(drain->ready_fd, &ignored);

	struct drain_news news = { .horizon = drain->horizon };
	news.gap_time = atomic_exchange(&drain->gap_time, 0);
	news.dropped.samples = atomic_exchange(&drain->dropped_samples, 0);
	news.dropped.records = atomic_exchange(&drain->dropped_records, 0);
	return news;
}

void drain_stop(struct drain *drain)
{
	if (!drain->is_running)
		return;
	eventfd_write(drain->stop_fd, 1);
	pthread_join(drain->thread, NULL);
	drain->is_running = false;
}

void drain_deinit(struct drain *drain)
{
	drain_stop(drain);
	queue_deinit(&drain->queue);
	free(TAKE(drain->scratch));
	file_close(&drain->ready_fd);
	file_close(&drain->stop_fd);
	file_close(&drain->epoll_fd);
}
