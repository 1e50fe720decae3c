// SPDX-License-Identifier: GPL-3.0-or-later
/* Where in one function the samples are, both its own and those of the calls that it made. */
#pragma once

#include "report/annotate/hits.h"
#include "report/screen/stack_index.h"

/* Starts as all zeroes. */
struct function_hits {
	struct hit_list list;  /* by address. A hit's weight is its total */
	struct weight *selves; /* by frame id */
	struct weight total;
	struct hotspot hotspot; /* the heaviest copy, if the code was compiled several times */
};

/*
 * A sample counts at the innermost frame that it has in the function. For an inlined function, the
 * result is that of the function in which it has most of its samples.
 */
MUST_CHECK struct error *function_hits_gather(struct function_hits *hits,
					      const struct stack_index *index,
					      function_id function);
void function_hits_deinit(struct function_hits *hits);
