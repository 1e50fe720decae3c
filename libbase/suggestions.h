// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the valid names that lie nearest to a mistyped one. */
#pragma once

#include "libbase/error.h"

enum {
	MAX_SUGGESTIONS = 3
};

/*
 * Initialize `wanted` to the mistyped name, and add each valid name as a candidate. The names are
 * not copied.
 */
struct suggestions {
	const char *wanted;
	size_t count;
	struct suggestion {
		const char *name;
		size_t distance;
	} matches[MAX_SUGGESTIONS];
};

void suggestions_add_candidate(struct suggestions *suggestions, const char *name);

/* Adds the hint "did you mean ...?" to `err`, if any candidate was close. Returns `err`. */
MUST_CHECK struct error *suggestions_add_hint(const struct suggestions *suggestions,
					      struct error *err);
