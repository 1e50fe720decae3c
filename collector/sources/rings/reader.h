// SPDX-License-Identifier: GPL-3.0-or-later
/* Moves records from the drain's queue, and loss records, to the pipeline and the raw file. */
#pragma once

#include "collector/sources/rings/losses.h"
#include "collector/sources/rings/raw.h"

struct ring_reader {
	struct drain *drain;
	struct pipeline *pipeline;
	struct raw_file *raw; /* NULL if there is none */
	bool is_lazy;	      /* records go to the raw file alone */
	uint64_t began;	      /* earlier samples were taken while attaching, and are dropped */

	struct loss_meter losses;
	uint64_t flush_time;
};

MUST_CHECK struct error *ring_reader_read(struct ring_reader *reader);
