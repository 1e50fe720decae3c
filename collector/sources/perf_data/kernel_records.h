// SPDX-License-Identifier: GPL-3.0-or-later
/* Feeds the pipeline the kernel's records from a perf.data, and keeps them until they are used. */
#pragma once

#include "collector/sources/perf/queue.h"
#include "collector/sources/perf_data/recording.h"

struct last_reading {
	uint64_t id;
	uint64_t value;
};

/* Set `recording`, and zero the rest. The first record starts the importer. */
struct kernel_records {
	struct recording *recording;
	struct decoder decoder;
	struct queue queue;
	uint64_t position; /* in the queue */
	bool has_times;	   /* on every record; otherwise the order of the file is all there is */
	TABLE(uint64_t, struct last_reading) readings;

	uint64_t earliest; /* of the samples */
	uint64_t latest;
	uint64_t latest_of_last_round;

	uint64_t lost_in_rings;
	uint64_t lost_otherwise;
	uint32_t open_gaps;
	uint64_t malformed;
};

void kernel_records_deinit(struct kernel_records *records);

/* `bytes` is one whole record. It is copied. */
MUST_CHECK struct error *kernel_records_take(struct kernel_records *records, struct cursor bytes);

/* perf has been round all its rings, so nothing from before the round before can follow. */
MUST_CHECK struct error *kernel_records_end_round(struct kernel_records *records);

/* Has the pipeline use all that waits. */
MUST_CHECK struct error *kernel_records_finish(struct kernel_records *records);
