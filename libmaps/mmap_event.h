// SPDX-License-Identifier: GPL-3.0-or-later
/* A new executable mapping, from a PERF_RECORD_MMAP2 or from /proc/PID/maps. */
#pragma once

#include "libimage/image.h"

/* Which file was mapped. The kernel gives the build id or the inode; the rest is zero. */
struct file_identity {
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	struct build_id build_id;
};

struct mmap_event {
	struct runtime_addr start;
	struct runtime_addr end;
	struct file_offset offset;
	const char *path; /* may end with " (deleted)" */
	struct file_identity file;
};

/* Who made the mapping, and when. */
struct map_origin {
	uint32_t pid;
	uint32_t tid;
	uint64_t time; /* on CLOCK_MONOTONIC; 0 for a mapping that was found under /proc */
};

#define DELETED_SUFFIX " (deleted)"
