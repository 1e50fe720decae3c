// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Text that a process has copied to huge pages, at the same address. iodlr, Node, MySQL, HHVM and
 * libhugetlbfs do so, with anonymous memory, a memfd or a hugetlbfs file. The kernel then shows
 * only the copy, exactly as it would show unrelated code that was mapped there.
 *
 * /proc/PID/maps says whose text belongs at such an address: the file's other segments are still in
 * place. Each page whose bytes equal the file's is then treated as a mapping of that file. The
 * process's memory is only ever compared, and a process that cannot be read gets no names there.
 */
#pragma once

#include "libmaps/process.h"

/* /proc shows the present, which proves nothing about a range that was mapped again since. */
struct later_records {
	bool (*remap)(const void *context, uint32_t pid, struct range range);
	const void *context;
};

static inline bool moved_text_is_due(const struct process *process, uint64_t time)
{
	return process->moved_text.due && time >= process->moved_text.due;
}

/* Call it before resolving a live thread's sample for which moved_text_is_due(). */
MUST_CHECK struct error *moved_text_restore(struct process_table *table,
					    const struct thread *thread, uint64_t time,
					    struct later_records later);
