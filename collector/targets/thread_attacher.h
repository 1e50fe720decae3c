// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens events on each running thread once, while threads come and go. */
#pragma once

#include "libmaps/process.h"

typedef VECTOR(struct task_ids) task_vector;

/* How often to look for new threads. A process that starts them without pause always has some. */
enum {
	THREAD_ATTACHER_MAX_ROUNDS = 5
};

/* Set the first four members, and zero the rest. */
struct thread_attacher {
	const pid_vector *named; /* the processes or threads that the user gave */
	size_t descriptors_per_thread;
	struct error *(*open)(void *context, struct task_ids ids);
	void *context;

	SET(uint32_t) seen;
	task_vector followed;
	bool has_foreign_children; /* descendants that this user may not trace were left out */
};

/* Leaves it ready to start afresh. */
void thread_attacher_deinit(struct thread_attacher *thread_attacher);

/* Follows the named threads, and no others. One that has just ended is passed over. */
MUST_CHECK struct error *thread_attacher_add_threads(struct thread_attacher *thread_attacher);

/* Likewise for the threads, not seen so far, of the named processes and all their descendants. */
MUST_CHECK struct error *thread_attacher_add_process_tree(struct thread_attacher *thread_attacher);

/* Whether that would find any. */
MUST_CHECK struct error *thread_attacher_has_changed(const struct thread_attacher *thread_attacher,
						     bool *has_changed);
