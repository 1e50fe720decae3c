// SPDX-License-Identifier: GPL-3.0-or-later
/* What to measure other than a command: running processes, a cgroup, CPUs or the whole system. */
#pragma once

#include "collector/events/event.h"
#include "libmaps/procfs.h"

/* The targets as given on the command line. All zeroes means that there are none. */
struct targets {
	pid_vector pids;
	VECTOR(const char *) comms; /* globs; with `user`, they choose the pids */
	const char *user;
	bool is_system_wide;
	const char *cpu_list; /* NULL for all */
	const char *cgroup;
};

/* Adds the ids in the argument of `option`, a comma list. */
MUST_CHECK struct error *targets_parse_ids(pid_vector *ids, const char *option, const char *text);

void targets_deinit(struct targets *targets);

static inline bool targets_are_by_name(const struct targets *targets)
{
	return targets->comms.count || targets->user;
}

/* Fails unless each id is that of another running task. `kind` is "process" or "thread". */
MUST_CHECK struct error *targets_check_ids(const pid_vector *ids, const char *kind);

/* The online CPUs, or those of the list. Fails if one of those is not online. */
MUST_CHECK struct error *targets_cpus(const struct targets *targets, cpu_vector *cpus);

/* Raises RLIMIT_NOFILE to its hard limit, and returns that limit. */
uint64_t targets_raise_descriptor_limit(void);

/* Whether they were running before the collector started, as opposed to being its command. */
static inline bool targets_are_running(const struct targets *targets)
{
	return targets->pids.count || targets->is_system_wide;
}
