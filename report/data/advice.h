// SPDX-License-Identifier: GPL-3.0-or-later
/* Causes and hints that fit the way in which the sessions at hand were recorded. */
#pragma once

#include "report/data/dataset.h"

/* How to take fewer samples, as a noun phrase: "a lower --frequency". */
const char *advice_lower_rate(const struct dataset *data);

/* Describes why a stack was truncated. `end` may be a value from a later version. */
const char *advice_stack_cause(enum stack_end end);

/*
 * Appends a hint for avoiding that truncation. `last` is the image of the outermost frame that was
 * found.
 */
void advice_put_stack_remedy(struct buffer *out, const struct dataset *data, enum stack_end end,
			     const struct profile_image *last);

/*
 * Appends why wall-clock time has no stack, and how to get one. `by_state` says how much of it
 * there is in each state, so that only the causes that apply are named.
 */
void advice_put_no_stack_remedy(struct buffer *out, const struct dataset *data,
				const uint64_t by_state[RUN_STATES]);

/* For sessions with no samples: the likeliest cause, and what to try. */
RETURNS_ERROR struct error *advice_explain_no_samples(const struct dataset *data);
