// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Without BPF, a running thread's interpreted frames can be read only by stopping it, which is too
 * slow to do for every sample. So the samples still measure the thread's time, and each takes the
 * whole stack of the thread's latest stop. Stops come at random intervals of that same time, so a
 * function's share of them is its share of the time.
 *
 * Each stop earns the thread credit for the samples that it should stand for. So if stops cease, as
 * when the thread blocks their signal, its samples soon keep their own stacks.
 */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/snapshot.h"

struct stopped_thread {
	uint32_t tid;
	uint32_t pid;
	double credit;		   /* in samples */
	struct snapshot *snapshot; /* NULL if its addresses may have changed their meaning */
};

struct stopped_threads {
	TABLE(uint32_t, struct stopped_thread) latest;
};

void stopped_threads_deinit(struct stopped_threads *threads);

/* Takes ownership of `snapshot`, even on failure. */
MUST_CHECK struct error *stopped_threads_add(struct stopped_threads *threads, struct task_ids ids,
					     struct snapshot *snapshot, double samples_per_stop);

/* Call it when the process maps an image, which an exec does too. */
void stopped_threads_invalidate(struct stopped_threads *threads, uint32_t pid);

void stopped_threads_remove(struct stopped_threads *threads, uint32_t tid);

/* Removes the threads whose exit records were lost. */
void stopped_threads_trim(struct stopped_threads *threads, const struct process_table *processes);

/* For a sample of CPU time. If it gets the stack of a stop, it then points into that. */
void stopped_threads_replace_stack(struct stopped_threads *threads, uint32_t tid,
				   struct sample *sample);
