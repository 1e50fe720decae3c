// SPDX-License-Identifier: GPL-3.0-or-later
/* Control groups: where they are mounted, and the paths behind the ids that samples carry. */
#pragma once

#include "libbase/buffer.h"
#include "libbase/string_pool.h"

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

/* For a group that the kernel has announced. It may be gone before its first sample is used. */
MUST_CHECK struct error *cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path);

/*
 * Gives a group's path within its hierarchy, or "" if it is not known. The result lasts until the
 * next call. Unless `tid` is 0, a new id is sought on this machine, starting with that thread.
 */
MUST_CHECK struct error *cgroups_path(struct cgroups *cgroups, uint64_t id, uint32_t tid,
				      const char **path);

/* Opens a group for perf_event_open(). `path` is within the hierarchy, or the directory. */
MUST_CHECK struct error *cgroup_open(const char *path, int *fd);
