// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The reader's side of a BPF ring buffer. libbpf's own reader frees each record as its callback
 * returns. This one lets the pipeline use records in place until they are in time order, so a stack
 * is copied only once, by the kernel.
 */
#pragma once

#include "libbase/cursor.h"
#include "libbase/error.h"

/* All zeroes is closed. */
struct record_ring {
	unsigned long *consumer; /* the kernel may reuse what lies before this position */
	const unsigned long *producer;
	const uint8_t *data;
	size_t size;
	size_t mapped_bytes; /* from `producer` on */
	unsigned long read;  /* the position of the next record to read */
};

/* The size that holds about a second of typical samples at that rate, within fixed bounds. */
size_t record_ring_size_for(uint64_t samples_per_second);

/* It needs record_ring_close() after a failure too. */
MUST_CHECK struct error *record_ring_open(struct record_ring *ring, int map_fd, size_t size,
					  size_t max_record_bytes);
void record_ring_close(struct record_ring *ring);

/* Gives the next record, unless it is still being written. It lasts until it is released. */
MUST_CHECK bool record_ring_read(struct record_ring *ring, struct cursor *record);

/*
 * Frees the records that were read, up to the first one later than `time`. Each starts with its
 * time.
 */
void record_ring_release(struct record_ring *ring, uint64_t time);
