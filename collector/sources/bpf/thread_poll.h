// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads the times that the BPF programs keep. A thread that goes to sleep writes no record, so this
 * is how the pipeline learns of a wait that is still going on.
 */
#pragma once

#include "collector/sources/snapshots/snapshots.h"

struct thread_poll {
	int map_fd;
	uint64_t last_began; /* threads that have not changed since then are left out */
};

/* Gives the pipeline the times of each thread that has changed, and tells `snapshots` its state. */
MUST_CHECK struct error *thread_poll_read(struct thread_poll *poll, struct ring_reader *out,
					  struct snapshots *snapshots);
