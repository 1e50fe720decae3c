// SPDX-License-Identifier: GPL-3.0-or-later
/* Control groups: where they are mounted, and the paths behind the ids that samples carry. */
#pragma once

#include "libbase/buffer.h"
#include "libbase/string_pool.h"
#include "libmaps/procfs.h"

struct known_cgroup {
	uint64_t id;
	string_id path;
};

/* All zeroes is ready for use. */
struct cgroups {
	bool sought_mount;
	struct buffer mount; /* of the hierarchy that has the perf_event controller; may be empty */
	TABLE(uint64_t, struct known_cgroup) known;
	struct string_pool paths;
};

void cgroups_deinit(struct cgroups *cgroups);

/*
 * Adds a cgroup from a PERF_RECORD_CGROUP. It may be deleted before its first sample is processed.
 */
MUST_CHECK struct error *cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path);

/*
 * Gives a cgroup's path within its hierarchy, or "" if it is not known. The result is valid until
 * the next call. Unless `tid` is 0, an unknown id is looked up on this machine: first in
 * /proc/TID/cgroup, and then in the whole hierarchy.
 */
MUST_CHECK struct error *cgroups_path(struct cgroups *cgroups, uint64_t id, uint32_t tid,
				      const char **path);

/* Looks up the cgroup that a thread is in now. Leaves `id` as it is if that cannot be known. */
MUST_CHECK struct error *cgroups_find_of_thread(struct cgroups *cgroups, uint32_t tid,
						uint64_t *id);

/* Opens a cgroup for perf_event_open(). `path` may include the mount point, or leave it out. */
MUST_CHECK struct error *cgroup_open(const char *path, int *fd);

/* Replaces `tids` with the threads in the cgroup that is open as `fd`, and in those below it. */
MUST_CHECK struct error *cgroup_list_threads(int fd, pid_vector *tids);
