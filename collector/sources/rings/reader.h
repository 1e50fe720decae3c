// SPDX-License-Identifier: GPL-3.0-or-later
/* Moves records from the drain's queue, and loss records, to the pipeline and the raw file. */
#pragma once

#include "collector/sources/rings/losses.h"
#include "collector/sources/rings/raw.h"
#include "collector/sources/stops/stops.h"

/* What a source adds to the records of the perf rings. Each hook may be NULL. */
struct ring_hooks {
	/* Sees, and may amend, each record before the pipeline does. They come in no order. */
	struct error *(*on_record)(void *context, struct record *record);

	/* Adds its own records, with ring_reader_add(): at least all up to the flush time. */
	struct error *(*add_records)(void *context);

	/* The pipeline has no more use for the records up to `time`. */
	void (*release)(void *context, uint64_t time);

	/* As `on_process` in struct interpreter_options. */
	struct error *(*on_interpreter)(void *context, const struct interpreter_process *process);
	void *context;
};

struct ring_reader {
	struct ring_hooks hooks;
	struct drain *drain;
	struct pipeline *pipeline;
	struct raw_file *raw; /* NULL if there is none */
	struct stops *stops;  /* NULL unless running threads are stopped for their frames */
	bool is_lazy;	      /* records go to the raw file alone */
	uint64_t began;	      /* earlier samples were taken while attaching, and are dropped */

	struct loss_meter losses;
	uint64_t flush_time;
	uint64_t position; /* of the queue's latest span */
};

MUST_CHECK struct error *ring_reader_read(struct ring_reader *reader);

/* Gives the pipeline a record that does not come from the rings. */
MUST_CHECK struct error *ring_reader_add(struct ring_reader *reader, struct record *record);
