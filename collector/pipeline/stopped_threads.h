// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Without BPF, a running thread's interpreted frames can be read only by stopping it, which is too
 * slow to do for every sample. So the samples still measure the thread's time, and each takes the
 * whole stack of the thread's latest stop. Stops come at even steps of that same time, so a
 * function's share of them is its share of the time.
 */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/snapshot.h"

struct stopped_thread {
	uint32_t tid;
	uint32_t uses;	/* by samples so far */
	uint64_t space; /* the version of the address space in which its addresses are valid */
	struct snapshot *snapshot;
};

/* All zeroes is empty. */
struct stopped_threads {
	TABLE(uint32_t, struct stopped_thread) latest;
};

void stopped_threads_deinit(struct stopped_threads *threads);

/* Takes ownership of `snapshot`, even on failure. `thread` may be NULL. */
MUST_CHECK struct error *stopped_threads_add(struct stopped_threads *threads,
					     const struct thread *thread,
					     struct snapshot *snapshot);

/* Frees the stops of threads that are gone. */
void stopped_threads_trim(struct stopped_threads *threads, const struct process_table *processes);

/*
 * Gives a sample of CPU time in user mode the stack of the thread's latest stop, unless that has
 * been used `max_uses` times. The sample then points into the stop. `thread` may be NULL.
 */
void stopped_threads_replace_stack(struct stopped_threads *threads, const struct thread *thread,
				   uint32_t max_uses, struct sample *sample);
