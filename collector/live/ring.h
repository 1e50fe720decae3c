// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One of the kernel's ring buffers. It belongs to an idle event of the collector's own, so it lasts
 * however the targets come and go. Any event on the same CPU can be directed into it.
 */
#pragma once

#include <linux/perf_event.h>

#include "libbase/error.h"

/* A record's size has 16 bits. */
enum {
	RECORD_MOST_BYTES = 1 << 16
};

struct ring {
	int fd;
	int cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head; /* as last seen */
	uint64_t tail;

	/* The kernel tells of a loss only with the next record that fits, which may never come. */
	bool may_hide_loss;
};

/* The attributes of an event that counts nothing, on the clock that all records share. */
struct perf_event_attr ring_dummy_attr(void);

/*
 * `size` is a power of two, and at least a page. A reader is woken for each `wake_bytes` that are
 * written. Fails with the errnum EPERM or ENOMEM where a smaller ring might do.
 */
MUST_CHECK struct error *ring_init(struct ring *ring, int cpu, size_t size, size_t wake_bytes);
void ring_deinit(struct ring *ring);

/* Looks for new records. `largest` is the most bytes that one of them can have. */
void ring_poll(struct ring *ring, size_t largest);

/*
 * The next of the records that ring_poll() saw, or NULL. It is copied, into `scratch`, only if it
 * wraps around the ring's end.
 */
const struct perf_event_header *ring_peek(const struct ring *ring,
					  uint64_t scratch[RECORD_MOST_BYTES / sizeof(uint64_t)]);

/* Gives the record's space back to the kernel. */
void ring_consume(struct ring *ring, const struct perf_event_header *record);
