// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads a process's /tmp/perf-PID.map as it grows. Its lines are "START SIZE NAME", in hex. The
 * file may appear at any time, even as the process ends, and may be written anew.
 */
#pragma once

#include "libmaps/jit/tmp_directory.h"
#include "libmaps/jit/untimed_code.h"

struct perf_map_owner {
	struct tmp_directory directory;
	uint32_t pid;	  /* in its own namespace */
	uint32_t uid;	  /* a file of any other user but root is not the process's */
	uint64_t started; /* since 1970; a file with an older mtime is an earlier program's */
};

enum {
	PERF_MAP_NAME_SIZE = 32
};

struct perf_map {
	struct perf_map_owner owner;
	char name[PERF_MAP_NAME_SIZE];
	uint64_t *last_serial;
	struct untimed_code_map names;

	int fd;			/* kept open if possible, to outlast an unlink */
	bool is_usable;		/* a file was found and opened */
	bool lacked_descriptor; /* at the last poll */
	uint64_t inode;
	uint64_t size;	    /* as last seen */
	uint64_t position;  /* after the last whole line */
	uint64_t ends_hash; /* of the first and last bytes before that, to notice a rewrite */
	bool is_stale;	    /* all of it is an earlier program's */

	const char *problem; /* why the file is not used, or no longer read */
	uint64_t skipped;    /* malformed lines */
};

/* Takes the owner's directory. Serials for code are drawn from *last_serial. */
void perf_map_init(struct perf_map *map, struct perf_map_owner owner, uint64_t *last_serial);
void perf_map_deinit(struct perf_map *map);

/* Reads what is new. */
MUST_CHECK struct error *perf_map_poll(struct perf_map *map);
