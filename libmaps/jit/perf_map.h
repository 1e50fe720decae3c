// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads a process's /tmp/perf-PID.map as it grows. Its lines are "START SIZE NAME", in hex. The
 * file may appear at any time, even as the process ends, and may be written anew.
 */
#pragma once

#include "libbase/clock.h"
#include "libmaps/jit/tmp_directory.h"
#include "libmaps/jit/untimed_code.h"

/* Files are stamped by a clock that moves once a tick. */
#define FILE_TIME_LAG (20 * MILLISECOND)

struct perf_map_owner {
	struct tmp_directory directory;
	uint32_t pid;		/* in its own namespace */
	uint32_t uid;		/* a file of any other user but root is not the process's */
	uint64_t started;	/* since 1970; a file with an older mtime is an earlier program's */
	size_t *all_maps_bytes; /* the memory of every process's perf maps, which has a limit */
};

/* A runtime that has run for months can have a map that takes seconds to read. */
enum perf_map_reading {
	PERF_MAP_READ_SOME, /* the map has no names until later polls have reached its end */
	PERF_MAP_READ_ALL,
};

enum {
	PERF_MAP_NAME_SIZE = 32,
	PERF_MAP_HISTORY = 8,
};

/* The file was this long when it had this modification time, since 1970. */
struct perf_map_growth {
	uint64_t time;
	uint64_t size;
};

struct perf_map {
	struct perf_map_owner owner;
	char name[PERF_MAP_NAME_SIZE];
	uint64_t *last_serial;
	struct untimed_code_map names;
	size_t bytes; /* its part of owner.all_maps_bytes */

	int fd;			/* kept open if possible, to outlast an unlink */
	bool is_usable;		/* a file was found and opened */
	bool lacked_descriptor; /* at the last poll */
	uint64_t inode;
	uint64_t size;	    /* as last seen */
	uint64_t position;  /* after the last whole line */
	uint64_t ends_hash; /* of the first and last bytes before that, to notice a rewrite */
	bool is_stale;	    /* all of it is an earlier program's */
	bool is_behind;	    /* the last poll left lines unread, which may replace any name */

	const char *problem; /* why the file is not used, or no longer read */
	uint64_t skipped;    /* malformed lines */

	uint64_t first; /* where the owner's lines start, after any of an earlier program */
	struct perf_map_growth history[PERF_MAP_HISTORY]; /* the newest comes first */
	struct perf_map *older; /* the next inherited map, or NULL; not owned */

	/* Only for an inherited map, whose `size` and `ends_hash` stay as they were at the fork. */
	bool is_inherited;
	uint64_t certain_size;	   /* of the lines that are known to be older than the fork */
	struct range_map disputed; /* the addresses that later lines named differently */
};

/* Takes the owner's directory. Serials for code are drawn from *last_serial. */
void perf_map_init(struct perf_map *map, struct perf_map_owner owner, uint64_t *last_serial);
void perf_map_deinit(struct perf_map *map);

/*
 * Makes `map` a view of what `source` held when its owner forked, at `time` since 1970. Poll the
 * source just before. The file has no times, so its last lines may be from just after the fork.
 * Those add names, but where they would replace one, the address has none.
 */
void perf_map_inherit(struct perf_map *map, const struct perf_map *source, uint64_t time,
		      uint64_t *last_serial);

/* Looks in `map`, and then in the older ones. Gives NULL where there is no name. */
struct jit_code *perf_map_find(const struct perf_map *map, struct runtime_addr address,
			       bool *is_ambiguous);

/* Why the file is not used, or is not being read further. Otherwise NULL. */
const char *perf_map_problem(const struct perf_map *map);

/* Reads what is new. */
MUST_CHECK struct error *perf_map_poll(struct perf_map *map, enum perf_map_reading reading);
