// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A process's /tmp, where its perf map is. Most processes share ours, which needs no descriptor. A
 * container's /tmp is held open while descriptors are plentiful, because it becomes unreachable
 * when the container exits.
 */
#pragma once

#include "libbase/macros.h"

struct tmp_directory {
	int fd;	      /* -1 unless it is held */
	uint32_t tid; /* a thread that has it for /tmp; 0 if none is known */
	uint64_t device;
	uint64_t inode;
};

#define TMP_DIRECTORY_NONE ((struct tmp_directory){ .fd = -1 })

/* Finds the /tmp of thread `tid`. Sets errno on failure. */
MUST_CHECK bool tmp_directory_find(struct tmp_directory *directory, uint32_t tid);
void tmp_directory_deinit(struct tmp_directory *directory);

/* Gives an O_PATH descriptor of the entry `name`, without following a link; or -1, and errno. */
int tmp_directory_open(const struct tmp_directory *directory, const char *name);
