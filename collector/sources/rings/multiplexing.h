// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the hardware events that had to share a counter, and so have too few samples.
 *
 * A thread's time_enabled does not say for how long its event needed a counter: it includes the
 * time on other CPUs, and is not reliable once an ioctl has enabled the event. But the sideband
 * event for the same thread and CPU needs no counter and is never paused, so its time_running does.
 */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/sampler.h"

struct multiplexing {
	const struct sampler *sampler;
	bool is_system_wide;
	bool is_paused;

	/* For each event, the targets' CPU time at each pause, less that at each resumption. */
	uint64_t *needed;
};

/* multiplexing_deinit() is safe after a failure, and on all zeroes. */
MUST_CHECK struct error *multiplexing_init(struct multiplexing *multiplexing,
					   const struct sampler *sampler, bool is_system_wide,
					   bool starts_enabled);
void multiplexing_deinit(struct multiplexing *multiplexing);

/* Call these just before the events are disabled, and just after they are enabled. */
void multiplexing_pause(struct multiplexing *multiplexing);
void multiplexing_resume(struct multiplexing *multiplexing);

/* Adds a note for each event that lacked a counter for a noticeable part of the time. */
MUST_CHECK struct error *multiplexing_check(struct multiplexing *multiplexing,
					    struct pipeline *pipeline);
