// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The sessions that rotation leaves in a directory. Each is named after the time that it began, in
 * UTC, as in 2026-12-25T03-15-00.000Z, so the order of names is that of age.
 */
#pragma once

#include "libsession/directory.h"

enum {
	SERIES_NAME_SIZE = 32
};

/* Gives the output's draft such a name, beside the one that it gets when it is published. */
MUST_CHECK struct error *series_name_draft(const struct session_output *output, uint64_t started,
					   char name[SERIES_NAME_SIZE]);

/* Removes all but the newest `keep` of them, and nothing else. `spared` stays in any case. */
MUST_CHECK struct error *series_prune(const struct session_output *output, size_t keep,
				      const char *spared);
