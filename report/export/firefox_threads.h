// SPDX-License-Identifier: GPL-3.0-or-later
/* Writes tracks as the threads of a Firefox profile. */
#pragma once

#include "report/export/firefox_tracks.h"

/* The name of the schema of the markers for waits. */
#define WAIT_MARKER "Wait"

/*
 * The unit of the viewer's graphs of CPU use, of which a profile has only one. Tracks of events
 * that measure something else have no such graph.
 */
enum cpu_unit {
	CPU_NANOSECONDS,
	CPU_CYCLES,
};

enum cpu_unit firefox_cpu_unit(const struct firefox_tracks *tracks);

/* Writes the member "threads". It adds strings to `stacks`. */
MUST_CHECK struct error *firefox_threads_write(const struct firefox_tracks *tracks,
					       struct firefox_stacks *stacks, struct json *json);
