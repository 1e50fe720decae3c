// SPDX-License-Identifier: GPL-3.0-or-later
/* Fills a live process table from /proc, where records did not tell or were lost. */
#pragma once

#include "libmaps/process.h"

/* For attaching, before any sample counts: takes what /proc shows as the thread's present state. */
MUST_CHECK struct error *process_sync_now(struct process_table *table, struct task_ids ids);

MUST_CHECK struct error *process_sync_thread(struct process_table *table, struct thread *thread,
					     uint64_t time);

/* Call it before naming a sample that the thread took at `time`. */
MUST_CHECK static inline struct error *process_sync_for_sample(struct process_table *table,
							       struct thread *thread, uint64_t time)
{
	return thread->is_checked && !thread->process->snapshot.time
		       ? NULL
		       : process_sync_thread(table, thread, time);
}

/*
 * After a gap, reads a few more processes ahead of their next sample, which would otherwise come
 * before the reading and so have no name. Threads that are gone are marked as exited.
 */
MUST_CHECK struct error *process_sync_some(struct process_table *table);
