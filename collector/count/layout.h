// SPDX-License-Identifier: GPL-3.0-or-later
/* Counts as text. Scripts read the normal and the brief layout, which are those of ocount. */
#pragma once

#include "collector/count/counters.h"
#include "collector/count/options.h"
#include "libbase/buffer.h"

/* The counts of the whole run, or of one interval. */
struct count_table {
	count_row_vector rows;
	uint64_t elapsed;
	uint64_t ended; /* nanoseconds since the epoch */
};

void layout_put(struct buffer *out, const struct count_table *table,
		const struct count_options *options);
