// SPDX-License-Identifier: GPL-3.0-or-later
/* What a reader must know to trust a report: whatever was lost, left unnamed or cut short. */
#pragma once

#include "report/data/dataset.h"

/* An image whose `problem` left samples without a name. */
struct image_problem {
	const char *path;
	const char *problem;
	uint32_t cause; /* enum cause_code */
	image_id image; /* only where the problem is a lack of lines */
	uint64_t samples;
};

typedef VECTOR(struct image_problem) image_problems;

/* The selected samples whose stacks are incomplete, and the main cause. */
struct truncation {
	uint64_t samples;
	uint64_t cause_samples;
	const char *cause;
	const char *hint;
};

/* Starts as all zeroes. */
struct warnings {
	image_problems problems;      /* the costliest first */
	struct truncation truncation; /* only where stacks are shown */
	struct buffer hint;	      /* holds the text of truncation.hint */
	struct string_pool lines;     /* every warning as a sentence; not yet escaped */
};

/* Call it after the view is built, which may find debug data that cannot be read. */
MUST_CHECK struct error *warnings_gather(struct warnings *warnings, const struct dataset *data);
void warnings_deinit(struct warnings *warnings);

/* Adds a line, unless it is there already. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *warnings_add(struct warnings *warnings,
							const char *format, ...);

/* Prints the lines on stderr. */
void warnings_print(const struct warnings *warnings);

/* The rest is internal to warnings.c and stack_warnings.c. */

MUST_CHECK struct error *warnings_gather_stacks(struct warnings *warnings,
						const struct dataset *data);

/* Adds "N samples (P%) DESCRIPTION", unless there are none. */
MUST_CHECK struct error *warnings_add_share(struct warnings *warnings, uint64_t samples,
					    uint64_t total, const char *description);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
