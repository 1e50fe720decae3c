// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the hardware events that had to share a counter, and so have too few samples. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/sampler.h"

/* For how long an event had a counter, and for how long it needed one. Start from all zeroes. */
struct counter_share {
	double running;
	double needed;
};

/* Adds the readings of an event and of the sideband event for the same target and CPU. */
void counter_share_add(struct counter_share *share, struct event_reading event,
		       struct event_reading sideband);

/* Appends a note if the event lacked a counter for a noticeable part of the time. */
void counter_share_put_note(struct buffer *note, const struct counter_share *share,
			    const char *name);

/* Adds that note for each hardware event. */
MUST_CHECK struct error *multiplexing_check(const struct sampler *sampler,
					    struct pipeline *pipeline);
