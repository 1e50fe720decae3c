// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The sessions that rotation leaves in a directory. Each is named after the time that it began, in
 * UTC, as in 2026-12-25T03-15-00.000Z, so the order of names is that of age unless the clock was
 * set back.
 */
#pragma once

#include "libsession/directory.h"

enum {
	ROTATION_NAME_SIZE = 32
};

struct rotation_name {
	char text[ROTATION_NAME_SIZE];
};

/* The sessions of one recording, oldest first. All zeroes is an empty series. */
struct rotation {
	VECTOR(struct rotation_name) names;
};

void rotation_deinit(struct rotation *rotation);

/* Gives the output's draft such a name, beside the one that it gets when it is published. */
MUST_CHECK struct error *rotation_add_session(struct rotation *rotation,
					      const struct session_output *output,
					      uint64_t started);

/* NULL for an empty series. It lasts until the series changes. */
const char *rotation_newest(const struct rotation *rotation);

/* For a session that has gone from the directory. An empty series stays so. */
void rotation_drop_newest(struct rotation *rotation);

/*
 * Removes all but the newest `keep` sessions with such names, and nothing else. Whatever their
 * names say, those of earlier recordings are older than the series.
 */
MUST_CHECK struct error *rotation_prune(struct rotation *rotation,
					const struct session_output *output, size_t keep);
