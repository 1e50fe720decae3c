// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel pads each copy of a stack to its full size. Trimming rewrites a sample with only the
 * part that is used, or with none. The result is still a record that perf could have written.
 */
#pragma once

#include "collector/pipeline/stack_tops.h"
#include "collector/sources/perf/decode.h"

struct trim {
	size_t size;	     /* of the new record */
	struct cursor head;  /* up to the copy's size */
	struct cursor stack; /* what is kept of the copy */
	struct cursor tail;  /* the fields after the copy */
	bool keeps_stack;
};

/* Fails for a record that has no copy. The plan points into the record. `tops` may be NULL. */
MUST_CHECK bool trim_plan(struct trim *trim, const struct decoder *decoder,
			  const struct stack_tops *tops, struct cursor whole, bool keeps_stack);

void trim_write(const struct trim *trim, void *to);
