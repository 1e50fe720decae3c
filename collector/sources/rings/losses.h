// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Detects lost records in a live recording, and reports them to the pipeline as records that are
 * stamped with the start of each loss.
 *
 * PERF_RECORD_LOST is not enough for that. The kernel writes it only together with the next record
 * that fits, which may come late or never, and it does not say which event's records were lost. So
 * each event's PERF_FORMAT_LOST count is read instead, where the kernel has it (Linux 6.0).
 *
 * Some kernels also raise that count when the timer of a clock event skips a period. Such samples
 * are reported as missed rather than lost, but only if the event's ring cannot have been full.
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
	struct full_since *full_since; /* for each CPU, during one loss_meter_poll() */
	uint64_t next_full_reading;
};

/* Call it once all events are open. It needs loss_meter_deinit() after a failure too. */
MUST_CHECK struct error *loss_meter_init(struct loss_meter *meter, struct drain *drain);
void loss_meter_deinit(struct loss_meter *meter);

/* Covers the events that the sampler has opened since it had `known` of them. */
MUST_CHECK struct error *loss_meter_add_events(struct loss_meter *meter, size_t known);

/* Takes the current counts as the baseline, so that samples lost so far are not reported. */
void loss_meter_skip_samples(struct loss_meter *meter);

/* Makes the next poll read every event, so that it brings the missed samples up to date too. */
void loss_meter_force_read(struct loss_meter *meter);

/*
 * Appends the losses since the last poll. None is stamped earlier than `flush_time`, the time up to
 * which records have been processed already.
 */
MUST_CHECK struct error *loss_meter_poll(struct loss_meter *meter, uint64_t flush_time,
					 record_vector *losses);

/*
 * Returns false for a PERF_RECORD_LOST that must be dropped, because polling reports the same loss.
 * Where there is only one event, it attributes the loss to that event.
 */
bool loss_meter_filter(const struct loss_meter *meter, struct record *record);
