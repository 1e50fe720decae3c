// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes the kernel's perf records. Their layout depends on the event that wrote them. */
#pragma once

#include <linux/perf_event.h>

#include "collector/pipeline/record.h"
#include "libbase/cursor.h"

/* The index of the event that carries mapping and task records, and takes no samples. */
#define SIDEBAND_EVENT UINT32_MAX

struct record_layout {
	uint64_t id; /* the kernel's id for the event */
	uint64_t sample_type;
	uint64_t register_mask;
	uint64_t period; /* for samples that carry none */
	uint32_t event;
};

/* All zeroes is a decoder that knows no event. Events must ask for PERF_SAMPLE_IDENTIFIER. */
struct decoder {
	TABLE(uint64_t, struct record_layout) layouts;
};

void decoder_deinit(struct decoder *decoder);

/* Records with the kernel's `id` were written by `attr`, and belong to the pipeline's `event`. */
MUST_CHECK struct error *decoder_add(struct decoder *decoder, uint64_t id,
				     const struct perf_event_attr *attr, uint32_t event);

/*
 * Decodes the record at the cursor and steps over it. The result points into those bytes. Returns
 * false if the record is malformed; the cursor has failed too if the next one cannot be found.
 */
MUST_CHECK bool decode_record(const struct decoder *decoder, struct cursor *in,
			      struct record *record);
