// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/drain.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "collector/sources/perf/trim.h"
#include "collector/sources/rings/repair.h"
#include "collector/targets/thread.h"
#include "libbase/clock.h"
#include "libbase/file.h"

#define FLAT_QUEUE_BYTES (16 * MIB)
#define STACK_QUEUE_BYTES (48 * MIB)

/* The longest expected delay between a record's timestamp and its appearance in the ring. */
#define MAX_WRITE_DELAY (10 * MILLISECOND)

/*
 * The pipeline's thread wakes with cold caches, so it is woken for a batch of samples: after this
 * time or this many bytes.
 */
#define BATCH_TIME (100 * MILLISECOND)
#define LOW_LATENCY_BATCH_TIME (20 * MILLISECOND)
#define BATCH_BYTES (2 * MIB)

/*
 * Sideband records wake it at once, and again this soon. By then the flush time has passed them, so
 * they are processed while their process may still be alive.
 */
#define FOLLOW_UP_TIME (15 * MILLISECOND)

/*
 * Each sideband record wakes the thread, so that a mapped file can be opened before the file or its
 * process is gone. A program that maps code non-stop would spend half its time on those wake-ups.
 * So after MAX_BUSY_PASSES consecutive passes with sideband records, the thread stops waiting on
 * the sideband rings and polls them instead, often enough that they cannot fill. An exec switches
 * back to wake-ups, because the new process may be short-lived.
 */
enum {
	MAX_BUSY_PASSES = 64,
	POLL_INTERVAL_MS = 1,
};

/*
 * A snapshot of a sleeping thread has to be taken before it wakes, so switch records are fetched
 * often: less so once the targets have been asleep for a second.
 */
enum {
	SWITCH_POLL_MS = 4,
	QUIET_SWITCH_POLL_MS = 25,
};

#define MIN_POLLED_RING (128 * KIB)

/*
 * As the queue fills, stack dumps are dropped first, and then whole samples. The remaining space is
 * reserved for sideband records.
 */
enum {
	STACKS_MAX_PERCENT = 75,
	SAMPLES_MAX_PERCENT = 95
};

enum wake_reason {
	WAKE_RING,
	WAKE_URGENT, /* the pipeline's thread must be woken too */
	WAKE_STOP,
};

static void *append(struct drain *drain, size_t size)
{
	drain->batch_bytes += size;
	return queue_append(&drain->queue, size);
}

static bool enqueue(struct drain *drain, const struct perf_event_header *record)
{
	void *room = append(drain, record->size);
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

	void *room = append(drain, trim.size);
	if (room)
		trim_write(&trim, room);
	return room;
}

/* The record's timestamp or, if it has none, a lower bound for it. */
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
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		drain->last_switch = drain->this_pass;
		if (queue_percent_full(&drain->queue) > SAMPLES_MAX_PERCENT ||
		    !enqueue(drain, record))
			note_drop(drain, &drain->dropped_samples[0], record);
	} else if (record->type != PERF_RECORD_SAMPLE) {
		if (!enqueue(drain, record))
			note_drop(drain, &drain->dropped_records, record);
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
	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		drain->busy_passes = 0;

	void *room = append(drain, repair_size(record));
	if (!room) {
		note_drop(drain, &drain->dropped_records, record);
		return;
	}

	uint64_t offset = drain->sampler->decoder.time_offset;
	const struct record_origin origin = { drain->sideband_id, (uint32_t)ring->cpu,
					      drain->last_pass - offset,
					      clock_now(CLOCK_MONOTONIC) - offset };
	repair_copy(room, record, &origin);
}

typedef void record_consumer(struct drain *drain, const struct ring *ring,
			     const struct perf_event_header *record);

static inline void drain_ring(struct drain *drain, struct ring *ring, record_consumer *take,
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

static void wake_pipeline_if_due(struct drain *drain, uint64_t now, bool is_urgent)
{
	if (is_urgent)
		drain->wake_at = now + FOLLOW_UP_TIME;
	else if (now >= drain->wake_at)
		drain->wake_at =
			now + (drain->needs_low_latency ? LOW_LATENCY_BATCH_TIME : BATCH_TIME);
	else if (drain->batch_bytes < BATCH_BYTES && !drain->targets_have_exited)
		return;
	drain->batch_bytes = 0;
	eventfd_write(drain->ready_fd, 1);
}

static void drain_rings(struct drain *drain, bool is_urgent)
{
	uint64_t began = drain->this_pass = clock_now(CLOCK_MONOTONIC);
	bool is_busy = false;
	bool may_fill = false;

	FOR_EACH(rings, &drain->sampler->rings) {
		struct ring *sideband = &rings->sideband;
		uint64_t tail = sideband->tail;
		drain_ring(drain, sideband, take_sideband, began);
		is_busy |= sideband->tail != tail;
		may_fill |= sideband->size < MIN_POLLED_RING ||
			    sideband->tail - tail > sideband->size / 4;
		drain_ring(drain, &rings->samples, take_sample, began);
	}
	drain->busy_passes =
		is_busy && !may_fill ? MIN(drain->busy_passes + 1, MAX_BUSY_PASSES) : 0;
	queue_publish(&drain->queue);
	drain->last_pass = began;
	drain->flush_time = began - MAX_WRITE_DELAY;
	wake_pipeline_if_due(drain, began, is_urgent || is_busy || drain->last_switch == began);
}

static int milliseconds_to_wait(const struct drain *drain)
{
	int timeout = (int)howmany(drain->wake_at - drain->last_pass, MILLISECOND);
	bool is_quiet = drain->last_pass > drain->last_switch + SECOND;

	if (!drain->sampler->options.reports_switches)
		return timeout;
	return MIN(timeout, is_quiet ? QUIET_SWITCH_POLL_MS : SWITCH_POLL_MS);
}

static void *run(void *context)
{
	struct drain *drain = context;

	thread_raise_priority();
	for (bool is_last = false; !is_last;) {
		struct epoll_event woken[64];
		bool is_urgent = false;
		bool polls = drain->busy_passes == MAX_BUSY_PASSES;
		int count = epoll_wait(polls ? drain->samples_epoll_fd : drain->epoll_fd, woken,
				       ARRAY_COUNT(woken),
				       polls ? POLL_INTERVAL_MS : milliseconds_to_wait(drain));
		for (int i = 0; i < count; i++) {
			is_last |= woken[i].data.u32 == WAKE_STOP;
			is_urgent |= woken[i].data.u32 == WAKE_URGENT;
		}

		/*
		 * Polling an event takes its ring's wake-up, so only this thread may, before a
		 * pass.
		 */
		drain->targets_have_exited = sampler_all_targets_exited(drain->sampler);
		drain_rings(drain, is_urgent);
	}
	return NULL;
}

static struct error *watch(int epoll_fd, int fd, enum wake_reason reason)
{
	/* This thread does not read the urgent descriptors, so they stay readable. */
	struct epoll_event interest = { .events = EPOLLIN | (reason == WAKE_URGENT ? EPOLLET : 0),
					.data.u32 = reason };
	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &interest) < 0)
		return error_errno(errno, "cannot watch the ring buffers");
	return NULL;
}

static struct error *watch_rings(const struct drain *drain, bool with_sideband, int *epoll_fd)
{
	*epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (*epoll_fd < 0 || drain->ready_fd < 0 || drain->stop_fd < 0 || drain->hurry_fd < 0)
		return error_errno(errno, "cannot watch the ring buffers");
	TRY(watch(*epoll_fd, drain->stop_fd, WAKE_STOP));
	TRY(watch(*epoll_fd, drain->hurry_fd, WAKE_URGENT));
	if (drain->sampler->options.program)
		TRY(watch(*epoll_fd, drain->sampler->options.program->ready_fd, WAKE_URGENT));
	FOR_EACH(rings, &drain->sampler->rings) {
		TRY(watch(*epoll_fd, rings->samples.fd, WAKE_RING));
		if (with_sideband)
			TRY(watch(*epoll_fd, rings->sideband.fd, WAKE_RING));
	}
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
	drain->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->hurry_fd = eventfd(0, EFD_CLOEXEC);
	TRY(watch_rings(drain, true, &drain->epoll_fd));
	TRY(watch_rings(drain, false, &drain->samples_epoll_fd));

	/* A ring that is already full gets no more writes, and so would never wake the thread. */
	drain_rings(drain, false);
	return drain_resume(drain);
}

struct error *drain_resume(struct drain *drain)
{
	eventfd_t ignored;
	eventfd_read(drain->stop_fd, &ignored);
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

void drain_await(struct drain *drain, uint64_t time)
{
	const struct timespec written_by = clock_timespec(time + MAX_WRITE_DELAY);

	while (drain->is_running && drain_flush_time(drain) < time) {
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &written_by, NULL);
		eventfd_write(drain->hurry_fd, 1);
		poll(&(struct pollfd){ .fd = drain->ready_fd, .events = POLLIN }, 1, -1);
	}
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
	file_close(&drain->hurry_fd);
	file_close(&drain->epoll_fd);
	file_close(&drain->samples_epoll_fd);
}
