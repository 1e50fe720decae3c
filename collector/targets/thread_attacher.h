// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens events on each running thread once, while threads come and go. */
#pragma once

#include "libmaps/process.h"

typedef VECTOR(struct task_ids) task_vector;

/*
 * The limit on scans for new threads. A process that creates threads non-stop always has new ones.
 */
enum {
	THREAD_ATTACHER_MAX_ROUNDS = 5
};

struct thread_attacher_options {
	const pid_vector *ids; /* the processes or threads that the user gave */
	bool ids_are_matches;  /* or that a name matched, which may be gone or forbidden */
	size_t descriptors_per_thread;
	struct error *(*open)(void *context, struct task_ids ids);
	void *context;
};

struct thread_attacher {
	struct thread_attacher_options options;
	SET(uint32_t) seen; /* the tids that were tried */
	task_vector attached;
	struct error *denial; /* the first for a process that was left out, or NULL */
};

/* What the options point to must outlive the attacher. */
void thread_attacher_init(struct thread_attacher *attacher, struct thread_attacher_options options);

/* Keeps the options, so the attacher can be used again. */
void thread_attacher_deinit(struct thread_attacher *attacher);

/* Fails if a process or thread that the user gave by its id does not exist. */
MUST_CHECK struct error *thread_attacher_check_ids(const struct thread_attacher *attacher,
						   const char *kind);

/* For when nothing was attached: why the matches were refused, or NULL if they have all ended. */
MUST_CHECK struct error *thread_attacher_take_denial(struct thread_attacher *attacher);

/* Attaches to the threads in `ids`, and no others. A thread that has just exited is skipped. */
MUST_CHECK struct error *thread_attacher_add_threads(struct thread_attacher *attacher);

/* Attaches to each thread not seen so far of the processes in `ids` and of their descendants. */
MUST_CHECK struct error *thread_attacher_add_process_tree(struct thread_attacher *attacher);

/* Whether thread_attacher_add_process_tree() would find a new thread. */
MUST_CHECK struct error *thread_attacher_has_changed(const struct thread_attacher *attacher,
						     bool *has_changed);
