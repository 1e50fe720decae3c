// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds out what a live recording has lost, and turns that into records for the pipeline, timed at
 * the start of each loss.
 *
 * PERF_RECORD_LOST will not do for that. The kernel writes it only with the next record that fits,
 * which may come late or never, and it does not say which event lost. So each event's
 * PERF_FORMAT_LOST count is read instead, where the kernel has it (Linux 6.0).
 *
 * Some kernels also raise that count when the timer of a clock event skips a period. Samples are
 * called missed, and not lost, only for a clock whose ring has provably had room.
 */
#pragma once

#include "collector/sources/rings/drain.h"

typedef VECTOR(struct record) record_vector;

/* Since when each ring of a CPU may have been full, or 0. */
struct full_since {
	uint64_t samples;
	uint64_t sideband;
};

struct loss_meter {
	struct drain *drain;
	uint64_t *counts;	       /* the last reading of each of the sampler's open events */
	struct full_since *full_since; /* for each CPU, in the poll at hand */
	uint64_t next_full_reading;
};

/* Call it once all events are open. It needs loss_meter_deinit() after a failure too. */
MUST_CHECK struct error *loss_meter_init(struct loss_meter *meter, struct drain *drain);
void loss_meter_deinit(struct loss_meter *meter);

/* Leaves out the samples that have been lost or missed so far. */
void loss_meter_skip_samples(struct loss_meter *meter);

/* Makes the next poll read every event, so that it brings the missed samples up to date too. */
void loss_meter_hurry(struct loss_meter *meter);

/*
 * Appends the losses that are new since the last poll. No loss is dated before `flush_time`, the
 * time up to which records have been used.
 */
MUST_CHECK struct error *loss_meter_poll(struct loss_meter *meter, uint64_t flush_time,
					 record_vector *losses);

/*
 * For a record from a ring. Returns false if it repeats what polls report. Otherwise it may
 * complete the record with its event.
 */
bool loss_meter_filter(const struct loss_meter *meter, struct record *record);
