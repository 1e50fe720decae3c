// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the valid names that lie nearest to a mistyped one. */
#pragma once

#include "libbase/error.h"

enum {
	MAX_SUGGESTIONS = 3
};

/* Set `wanted`, leave the rest zero, and offer each valid name. The names are not copied. */
struct suggestions {
	const char *wanted;
	size_t count;
	struct suggestion {
		const char *name;
		size_t distance;
	} matches[MAX_SUGGESTIONS];
};

void suggestions_add_candidate(struct suggestions *suggestions, const char *name);

/* Gives `err` the remedy "did you mean ...?", if any name was near. Returns `err`. */
MUST_CHECK struct error *suggestions_add_hint(const struct suggestions *suggestions,
					      struct error *err);
