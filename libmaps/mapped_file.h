// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the file behind a mapping. Its path alone will not do: the process may have another root,
 * and the file may have been deleted or replaced since.
 */
#pragma once

#include <sys/stat.h>

#include "libmaps/mmap_event.h"

/* The ways to open a mapped file, most reliable first. */
enum file_route {
	ROUTE_MAP_FILES, /* /proc/PID/map_files, for privileged users */
	ROUTE_ROOT,	 /* the path, under /proc/PID/root */
	ROUTE_EXE,	 /* /proc/PID/exe */
	ROUTE_FD,	 /* a descriptor that the process still has */
	ROUTE_PATH,	 /* the path as we see it, for when the process is gone */
	FILE_ROUTES,
};

struct mapped_file {
	int handle; /* O_PATH: nothing has been opened yet */
	struct stat status;
};

/*
 * Tries one route. If the event gives an inode, the file is checked against it. If it gives a build
 * id, the caller must check that. Call mapped_file_deinit() even after a failure.
 */
MUST_CHECK struct error *mapped_file_find(struct mapped_file *file, const struct mmap_event *event,
					  struct map_origin origin, enum file_route route);
void mapped_file_deinit(struct mapped_file *file);

/*
 * Catches a file that was rewritten in place, and a new one that was given the old inode. False if
 * the time is 0.
 */
bool mapped_file_changed_since(const struct stat *status, uint64_t monotonic_time);

/* The reason to give when the file that was found is not the one that was mapped. */
RETURNS_ERROR struct error *mapped_file_replaced(void);

/* The error for when no file descriptor was free. Its errnum is EMFILE. */
RETURNS_ERROR struct error *mapped_file_no_descriptors(void);
