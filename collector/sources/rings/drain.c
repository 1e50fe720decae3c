// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/drain.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "collector/sources/perf/trim.h"
#include "collector/sources/rings/repair.h"
#include "collector/targets/thread.h"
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
	STACKS_MAX_PERCENT = 75,
	SAMPLES_MAX_PERCENT = 95
};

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
	if (fullness > SAMPLES_MAX_PERCENT)
		return false;

	struct trim trim;
	if (drain->sampler->options.stacks == STACKS_NONE ||
	    !trim_plan(&trim, &drain->sampler->decoder, drain->tops,
		       cursor_over(record, record->size), fullness <= STACKS_MAX_PERCENT))
		return enqueue(drain, record);

	void *room = queue_append(&drain->queue, trim.size);
	if (room)
		trim_write(&trim, room);
	return room;
}

/* The record's time, or else a time before it. */
static uint64_t time_of(const struct drain *drain, const struct perf_event_header *record)
{
	struct cursor bytes = cursor_over(record, record->size);
	struct record decoded;
	bool has_time = repair_size(record) == record->size &&
			record->type != PERF_RECORD_KSYMBOL &&
			decode_record(&drain->sampler->decoder, &bytes, &decoded);
	return has_time ? decoded.time : drain->last_pass;
}

static void note_drop(const struct drain *drain, struct drops *drops,
		      const struct perf_event_header *record)
{
	if (!drops->since)
		drops->since = time_of(drain, record);
	drops->count++;
}

static void take_sample(struct drain *drain, const struct ring *ring,
			const struct perf_event_header *record)
{
	(void)ring;
	if (record->type != PERF_RECORD_SAMPLE) {
		enqueue(drain, record);
	} else if (!enqueue_sample(drain, record)) {
		const uint64_t *id = (const void *)(record + 1); /* PERF_SAMPLE_IDENTIFIER */
		const struct record_layout *layout =
			table_find(&drain->sampler->decoder.layouts, id);
		note_drop(drain, &drain->dropped_samples[layout ? layout->event : 0], record);
	}
}

static void take_sideband(struct drain *drain, const struct ring *ring,
			  const struct perf_event_header *record)
{
	void *room = queue_append(&drain->queue, repair_size(record));
	if (!room) {
		note_drop(drain, &drain->dropped_records, record);
		return;
	}

	const struct record_origin origin = { drain->sideband_id, (uint32_t)ring->cpu,
					      drain->last_pass, clock_now(CLOCK_MONOTONIC) };
	repair_copy(room, record, &origin);
}

typedef void record_taker(struct drain *drain, const struct ring *ring,
			  const struct perf_event_header *record);

static inline void empty_ring(struct drain *drain, struct ring *ring, record_taker *take,
			      uint64_t now)
{
	uint64_t filled_at = 0;

	ring_poll(ring);
	for (const struct perf_event_header *record; (record = ring_peek(ring, drain->scratch));) {
		if (!filled_at && ring_fills_up_with(ring, record))
			filled_at = time_of(drain, record);
		take(drain, ring, record);
		ring_consume(ring, record);
	}
	ring_end_pass(ring, filled_at ? filled_at : now);
}

static void empty_rings(struct drain *drain)
{
	uint64_t began = clock_now(CLOCK_MONOTONIC);

	FOR_EACH(rings, &drain->sampler->rings) {
		empty_ring(drain, &rings->sideband, take_sideband, began);
		empty_ring(drain, &rings->samples, take_sample, began);
	}
	queue_publish(&drain->queue);
	drain->last_pass = began;
	drain->flush_time = began - STAMP_TO_WRITE;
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
	drain->sideband_id = sampler_id_of(sampler, SIDEBAND_EVENT);
	drain->last_pass = sampler->created;
	drain->scratch = malloc(RECORD_MAX_BYTES);
	drain->dropped_samples =
		calloc(sampler->options.events->events.count, sizeof(*drain->dropped_samples));
	TRY_ALLOC(drain->scratch && drain->dropped_samples);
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

uint64_t drain_flush_time(struct drain *drain)
{
	eventfd_t ignored;
	eventfd_read(drain->ready_fd, &ignored);
	return drain->flush_time;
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
	free(TAKE(drain->dropped_samples));
	file_close(&drain->ready_fd);
	file_close(&drain->stop_fd);
	file_close(&drain->epoll_fd);
}
