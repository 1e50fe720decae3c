// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "libbase/file.h"

#define PREFETCHED_BYTES (6 * CACHE_LINE)

/*
 * The tail shares a cache line with the head, so storing it often would slow the kernel's writes.
 */
#define TAIL_STORES_PER_LAP 16

struct perf_event_attr ring_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

struct error *ring_init(struct ring *ring, int cpu, size_t size, size_t wake_bytes)
{
	struct perf_event_attr attr = ring_dummy_attr();
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)wake_bytes;

	AUTO_CLOSE int fd = event_open(&attr, 0, cpu, 0);
	if (fd < 0)
		return event_explain_open_error("a ring buffer", &attr, 0, cpu, errno);

	size_t page = (size_t)getpagesize();
	void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return error_errno(errno, "cannot map a ring buffer of %zu KiB for CPU %d",
				   size / KIB, cpu);

	*ring = (struct ring){
		.fd = file_take(&fd),
		.cpu = cpu,
		.control = memory,
		.data = (const uint8_t *)memory + page,
		.size = size,
	};
	return NULL;
}

void ring_deinit(struct ring *ring)
{
	munmap(ring->control, (size_t)getpagesize() + ring->size);
	file_close(&ring->fd);
}

static uint64_t read_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
}

void ring_poll(struct ring *ring)
{
	ring->head = read_head(ring);
}

static const void *byte_at(const struct ring *ring, uint64_t position)
{
	return ring->data + (position & (ring->size - 1));
}

/*
 * Samples with stack dumps are in another CPU's cache and pages apart, too far for the hardware
 * prefetcher. This fetches the end of the next one, which says how much of its dump is used, and
 * the start of the one after it.
 */
static void prefetch_ahead(const struct ring *ring, uint64_t next)
{
	const struct perf_event_header *header = byte_at(ring, next);
	for (size_t at = 0; at < PREFETCHED_BYTES; at += CACHE_LINE)
		__builtin_prefetch(byte_at(ring, next + header->size - CACHE_LINE + at));
}

const struct perf_event_header *ring_peek(const struct ring *ring,
					  uint64_t scratch[RECORD_MAX_BYTES / sizeof(uint64_t)])
{
	if (ring->tail == ring->head)
		return NULL;

	/* Records are aligned to 8 bytes, so a header never wraps. */
	const struct perf_event_header *record = byte_at(ring, ring->tail);
	size_t before_end = ring->size - ((size_t)ring->tail & (ring->size - 1));
	if (record->size > PREFETCHED_BYTES && ring->tail + record->size != ring->head)
		prefetch_ahead(ring, ring->tail + record->size);
	if (record->size <= before_end)
		return record;

	memcpy(scratch, record, before_end);
	memcpy((uint8_t *)scratch + before_end, ring->data, record->size - before_end);
	return (const void *)scratch;
}

void ring_consume(struct ring *ring, const struct perf_event_header *record)
{
	uint64_t old_tail = ring->tail;

	ring->tail += record->size;
	if ((old_tail ^ ring->tail) >= ring->size / TAIL_STORES_PER_LAP)
		__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

/* `head - old_tail` is an upper bound on the ring's fill level since the tail was `old_tail`. */
static bool may_have_been_full(const struct ring *ring, uint64_t old_tail)
{
	return read_head(ring) - old_tail + ring->max_record_bytes > ring->size;
}

void ring_end_pass(struct ring *ring, uint64_t time)
{
	/*
	 * The new tail must be visible to the kernel before we read the head. Otherwise the kernel
	 * could still fill the ring against the old tail after our check.
	 */
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_SEQ_CST);
	if (may_have_been_full(ring, ring->checked_tail))
		atomic_compare_exchange_strong(&ring->full_since, &(uint64_t){ 0 }, time);
	ring->checked_tail = ring->tail;
}

uint64_t ring_take_full_since(struct ring *ring)
{
	return atomic_exchange(&ring->full_since, 0);
}

bool ring_has_had_room(const struct ring *ring)
{
	/*
	 * If a pass ends between the two tests, it has set `full_since` before `checked_tail`, so
	 * one of them still sees the overflow.
	 */
	return !may_have_been_full(ring, ring->checked_tail) && !ring->full_since;
}
