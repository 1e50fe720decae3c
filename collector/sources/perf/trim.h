// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel pads each user stack dump to its full size. Trimming rewrites a sample with only the
 * used part of the dump, or with no dump. The result is still a valid PERF_RECORD_SAMPLE.
 */
#pragma once

#include "collector/pipeline/stack_tops.h"
#include "collector/sources/perf/decode.h"

struct trim {
	size_t size;	     /* of the new record */
	struct cursor head;  /* the fields before the dump's size */
	struct cursor stack; /* the part of the dump that is kept */
	struct cursor tail;  /* the fields after the dump */
	bool keeps_stack;
};

/* Returns false if the record has no dump. The plan points into the record. `tops` may be NULL. */
MUST_CHECK bool trim_plan(struct trim *trim, const struct decoder *decoder,
			  const struct stack_tops *tops, struct cursor whole, bool keeps_stack);

void trim_write(const struct trim *trim, void *to);
