// SPDX-License-Identifier: GPL-3.0-or-later
/* What a reader must know to trust a report: whatever was lost, left unnamed or cut short. */
#pragma once

#include "report/data/dataset.h"

/* An image whose `problem` left samples without a name. */
struct image_problem {
	const char *path;
	const char *problem;
	uint64_t samples;
};

/* Starts as all zeroes. */
struct caveats {
	VECTOR(struct image_problem) problems; /* the costliest first */
	struct string_pool lines;	       /* everything, in words; not yet safe to show */
};

MUST_CHECK struct error *caveats_gather(struct caveats *caveats, const struct dataset *data);
void caveats_deinit(struct caveats *caveats);

/* Prints the lines on stderr. */
void caveats_print(const struct caveats *caveats);
