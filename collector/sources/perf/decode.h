// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes the kernel's perf records. Their layout depends on the event that wrote them. */
#pragma once

#include <linux/perf_event.h>

#include "collector/pipeline/record.h"
#include "libbase/cursor.h"

/* The index of the event that carries mapping and task records, and takes no samples. */
#define SIDEBAND_EVENT UINT32_MAX

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define READ_FORMAT_LOST (1U << 4)

enum {
	RECORD_BUILD_ID_BYTES = 20 /* the room for one in PERF_RECORD_MMAP2 */
};

/* The sample_id that ends each of hotbin's own records, other than samples. */
struct record_trailer {
	struct task_ids ids;
	uint64_t time;
	uint32_t cpu;
	uint32_t reserved;
	uint64_t id;
};

#define RECORD_TRAILER_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct record_layout {
	uint64_t id; /* the kernel's id for the event */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_type;
	uint64_t register_mask;
	uint64_t interrupt_register_mask;
	uint64_t period; /* for samples that carry none */
	uint32_t event;
	bool has_trailer;
};

/* All zeroes is a decoder that knows no event. All events must have their id in the same place. */
struct decoder {
	TABLE(uint64_t, struct record_layout) layouts;
	uint64_t time_offset;	     /* added, with wrap-around, to every time but 0 */
	uint64_t link_register_mask; /* its bit in sample_regs_intr; 0 if the CPU has none */
	bool has_one_event;	     /* set it if ids are to be ignored */
};

void decoder_deinit(struct decoder *decoder);

/* Records with the kernel's `id` were written by `attr`, and belong to the pipeline's `event`. */
MUST_CHECK struct error *decoder_add(struct decoder *decoder, uint64_t id,
				     const struct perf_event_attr *attr, uint32_t event);

/*
 * Decodes the record at the cursor and steps over it. The result points into those bytes. Returns
 * false if the record is malformed. If its size is unusable too, the cursor is marked as failed.
 */
MUST_CHECK bool decode_record(const struct decoder *decoder, struct cursor *in,
			      struct record *record);

/*
 * Some kernels overstate the size of PERF_RECORD_KSYMBOL, _BPF_EVENT and _TEXT_POKE, and leave
 * stale bytes behind the trailer. For those types, this is the size up to the trailer, with the
 * header. It is 0 for other types, and for a malformed record.
 */
size_t decode_payload_size(struct cursor record);

/* The counters that a sample carries under PERF_SAMPLE_READ. */
struct readings {
	struct cursor values;
	uint64_t format;
};

struct reading {
	uint64_t id;
	uint64_t value;
};

struct readings decode_readings(const struct decoder *decoder, const struct sample *sample);
MUST_CHECK bool readings_next(struct readings *readings, struct reading *reading);
