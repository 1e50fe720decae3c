// SPDX-License-Identifier: GPL-3.0-or-later
/* Fills a live process table from /proc, where records are missing or were lost. */
#pragma once

#include "libmaps/process.h"

/*
 * Takes what /proc shows as the thread's current state. For use when attaching, before any sample.
 */
MUST_CHECK struct error *process_sync_now(struct process_table *table, struct task_ids ids);

MUST_CHECK struct error *process_sync_thread(struct process_table *table, struct thread *thread,
					     uint64_t time);

/* Call it before symbolizing a sample that the thread took at `time`. */
MUST_CHECK static inline struct error *process_sync_for_sample(struct process_table *table,
							       struct thread *thread, uint64_t time)
{
	return thread->is_checked && !thread->process->snapshot.time
		       ? NULL
		       : process_sync_thread(table, thread, time);
}

/*
 * After a gap, takes snapshots of a few more processes in advance. If that waited for a process's
 * next sample, the sample would be older than the snapshot and could not be symbolized. Threads
 * that are gone are marked as exited.
 */
MUST_CHECK struct error *process_sync_some(struct process_table *table);
