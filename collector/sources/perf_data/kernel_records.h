// SPDX-License-Identifier: GPL-3.0-or-later
/* Feeds the pipeline the kernel's records from a perf.data, and keeps them until they are used. */
#pragma once

#include "collector/sources/perf/queue.h"
#include "collector/sources/perf_data/deferred_chains.h"
#include "collector/sources/perf_data/recording.h"

struct last_reading {
	uint64_t id;
	uint64_t value;
};

struct kernel_records {
	struct recording *recording;
	struct decoder decoder;
	struct queue queue;
	uint64_t position; /* in the queue */
	bool has_times;	   /* every record has a timestamp; otherwise file order is used */
	TABLE(uint64_t, struct last_reading) readings;
	struct deferred_chains deferred;

	uint64_t earliest; /* of the samples */
	uint64_t latest;
	uint64_t latest_of_last_round;

	uint64_t lost_in_rings;
	uint64_t lost_by_event;
	uint32_t open_gaps;
	uint64_t malformed;
};

/* `recording` must outlive the records. The first record calls importer_start(). */
void kernel_records_init(struct kernel_records *records, struct recording *recording);
void kernel_records_deinit(struct kernel_records *records);

/* `bytes` is one whole record. It is copied. */
MUST_CHECK struct error *kernel_records_take(struct kernel_records *records, struct cursor bytes);

/*
 * Handles PERF_RECORD_FINISHED_ROUND. No later record can be older than the newest record before
 * the previous FINISHED_ROUND, so the queue is flushed up to that time.
 */
MUST_CHECK struct error *kernel_records_end_round(struct kernel_records *records);

/* Flushes all queued records through the pipeline. */
MUST_CHECK struct error *kernel_records_finish(struct kernel_records *records);
