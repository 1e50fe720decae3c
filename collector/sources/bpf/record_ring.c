// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/record_ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The smaller one holds a tenth of a second of 300 KB stacks at the default rate. */
#define SMALL_RING (32 * MIB)
#define LARGE_RING (64 * MIB)
#define TYPICAL_RECORD_BYTES (2 * KIB)

#define PREFETCHED_BYTES (4 * CACHE_LINE)

size_t record_ring_size_for(uint64_t samples_per_second)
{
	return samples_per_second * TYPICAL_RECORD_BYTES <= SMALL_RING ? SMALL_RING : LARGE_RING;
}

struct error *record_ring_open(struct record_ring *ring, int map_fd, size_t size,
			       size_t max_record_bytes)
{
	size_t page = (size_t)getpagesize();
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
	if (consumer == MAP_FAILED)
		return error_errno(errno, "cannot map BPF's ring buffer");
	*ring = (struct record_ring){ .consumer = consumer, .size = size };

	/*
	 * The kernel repeats the data after its end, so a record that wraps can be read in one
	 * piece.
	 */
	ring->mapped_bytes = page + size + roundup(max_record_bytes, page);
	const uint8_t *memory =
		mmap(NULL, ring->mapped_bytes, PROT_READ, MAP_SHARED, map_fd, (off_t)page);
	if (memory == MAP_FAILED)
		return error_errno(errno, "cannot map BPF's ring buffer of %zu MiB", size / MIB);
	ring->producer = (const void *)memory;
	ring->data = memory + page;
	return NULL;
}

void record_ring_close(struct record_ring *ring)
{
	if (ring->producer)
		munmap((void *)ring->producer, ring->mapped_bytes);
	if (ring->consumer)
		munmap(ring->consumer, (size_t)getpagesize());
	*ring = (struct record_ring){ 0 };
}

static const uint8_t *byte_at(const struct record_ring *ring, unsigned long position)
{
	return ring->data + (position & (ring->size - 1));
}

/* The programs discard nothing, so the only flag that a length can have is BPF_RINGBUF_BUSY_BIT. */
static uint32_t length_at(const struct record_ring *ring, unsigned long position)
{
	return __atomic_load_n((const uint32_t *)(const void *)byte_at(ring, position),
			       __ATOMIC_ACQUIRE);
}

static unsigned long position_after(unsigned long position, uint32_t length)
{
	return position + BPF_RINGBUF_HDR_SZ + roundup(length, sizeof(uint64_t));
}

bool record_ring_read(struct record_ring *ring, struct cursor *record)
{
	if (ring->read == __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE))
		return false;

	uint32_t length = length_at(ring, ring->read);
	if (length & BPF_RINGBUF_BUSY_BIT)
		return false;
	*record = cursor_over(byte_at(ring, ring->read) + BPF_RINGBUF_HDR_SZ, length);
	ring->read = position_after(ring->read, length);

	/* Another CPU wrote the next record, too far ahead for the hardware prefetcher. */
	for (size_t at = 0; at < PREFETCHED_BYTES; at += CACHE_LINE)
		__builtin_prefetch(byte_at(ring, ring->read) + at);
	return true;
}

void record_ring_release(struct record_ring *ring, uint64_t time)
{
	unsigned long position = *ring->consumer;

	for (; position != ring->read;
	     position = position_after(position, length_at(ring, position))) {
		struct cursor record =
			cursor_over(byte_at(ring, position) + BPF_RINGBUF_HDR_SZ, sizeof(time));
		if (cursor_u64(&record) > time)
			break;
	}
	__atomic_store_n(ring->consumer, position, __ATOMIC_RELEASE);
}
