// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A perf ring buffer. It is mapped from a dummy event on the collector itself, so it outlives any
 * target. Other events on the same CPU write to it through PERF_EVENT_IOC_SET_OUTPUT.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>

#include "libbase/error.h"

/* A record's size has 16 bits. */
enum {
	RECORD_MAX_BYTES = 1 << 16
};

struct ring {
	int fd;
	int cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	size_t max_record_bytes; /* set it before the first poll */
	uint64_t head;		 /* as last seen */
	uint64_t tail;

	/* Only the reader sets these, and any thread may read them. See ring_end_pass(). */
	_Atomic uint64_t checked_tail; /* `tail` at the end of the last pass */
	_Atomic uint64_t full_since;
};

/* The attr of a disabled dummy event on CLOCK_MONOTONIC, which all events in a ring must share. */
struct perf_event_attr ring_dummy_attr(void);

/*
 * `size` is a power of two, and at least a page. A reader is woken for each `wake_bytes` that are
 * written. Fails with the errnum EPERM or ENOMEM where a smaller ring might do.
 */
MUST_CHECK struct error *ring_init(struct ring *ring, int cpu, size_t size, size_t wake_bytes);
void ring_deinit(struct ring *ring);

/* Starts a pass over the ring: looks for new records. */
void ring_poll(struct ring *ring);

/*
 * The next of the records that ring_poll() saw, or NULL. It is copied, into `scratch`, only if it
 * wraps around the ring's end.
 */
const struct perf_event_header *ring_peek(const struct ring *ring,
					  uint64_t scratch[RECORD_MAX_BYTES / sizeof(uint64_t)]);

/* Gives the record's space back to the kernel, by the end of the pass at the latest. */
void ring_consume(struct ring *ring, const struct perf_event_header *record);

/* Whether the ring may have been full right after the kernel wrote `record`, the next to read. */
static inline bool ring_fills_up_with(const struct ring *ring,
				      const struct perf_event_header *record)
{
	return ring->tail + record->size + ring->max_record_bytes - ring->checked_tail > ring->size;
}

/*
 * Ends a pass. If the ring may have been full at any point since the previous pass, this stores
 * `time` in `full_since`, unless that is set already. The caller passes a time before which the
 * ring is known to have had room.
 */
void ring_end_pass(struct ring *ring, uint64_t time);

/* Returns and clears the earliest time that ring_end_pass() has noted, or 0. */
uint64_t ring_take_full_since(struct ring *ring);

/* Whether the ring cannot have been full since the last ring_take_full_since(). */
bool ring_has_had_room(const struct ring *ring);
