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

/* The sessions of one recording, oldest first. All zeroes is an empty list. */
struct rotation {
	VECTOR(struct rotation_name) names;
};

/* Whether `name` is one of those, and if so the second in which its session began. */
MUST_CHECK bool rotation_parse_name(const char *name, uint64_t *started);

void rotation_deinit(struct rotation *rotation);

/*
 * Hard-links the output's temporary file under a timestamp name. The file keeps that name after it
 * is published as `current`.
 */
MUST_CHECK struct error *rotation_add_session(struct rotation *rotation,
					      const struct session_output *output,
					      uint64_t started);

/* Returns NULL if the list is empty. The name is valid until the list changes. */
const char *rotation_newest(const struct rotation *rotation);

/* Drops the newest name, if any, after its file has disappeared from the directory. */
void rotation_drop_newest(struct rotation *rotation);

/*
 * Removes all but the newest `keep` sessions that have timestamp names, and no other file. Sessions
 * from earlier recordings count as older than this one's, whatever their names say.
 */
MUST_CHECK struct error *rotation_prune(struct rotation *rotation,
					const struct session_output *output, size_t keep);
