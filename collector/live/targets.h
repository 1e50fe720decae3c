// SPDX-License-Identifier: GPL-3.0-or-later
/* Whom to measure besides a command: running processes, a cgroup, some CPUs or the whole system. */
#pragma once

#include "collector/events/event.h"
#include "libmaps/process.h"

/* As the user gave them. All zeroes names none. */
struct targets {
	pid_vector pids;
	bool is_system_wide;
	const char *cpu_list; /* NULL for all */
	const char *cgroup;
};

/* Adds the ids in the argument of `option`, a comma list. */
MUST_CHECK struct error *targets_parse_ids(pid_vector *ids, const char *option, const char *text);

/* Fails unless each id is that of another running task. `kind` is "process" or "thread". */
MUST_CHECK struct error *targets_check_ids(const pid_vector *ids, const char *kind);

/* Whether `err` refuses this user a thread that is only a descendant of the processes named. */
bool targets_is_foreign_child(const struct targets *targets, struct task_ids ids,
			      const struct error *err);

/* The online CPUs, or those of the list. Fails if one of those is not online. */
MUST_CHECK struct error *targets_cpus(const struct targets *targets, cpu_vector *cpus);

typedef VECTOR(struct task_ids) task_vector;

/*
 * Lists the threads that the processes, and all their descendants but this one, have now. A
 * thread's id stands for its process.
 */
MUST_CHECK struct error *targets_list_threads(const pid_vector *pids, task_vector *threads);

/* Lets this process open as many descriptors as its hard limit allows, and returns that. */
uint64_t targets_raise_descriptor_limit(void);

/* Fails, naming the limit that would do, unless there are descriptors for so many events. */
MUST_CHECK struct error *targets_check_descriptors(size_t threads, size_t events_per_thread);
