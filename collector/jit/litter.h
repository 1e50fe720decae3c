// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Removes the files that runtimes wrote only because of our switches. It learns of processes from
 * their mappings, so they need no sample. Directories are held open from then on, so that no path
 * can be redirected. A file must be newer than the recording, and the process's user's.
 */
#pragma once

#include "collector/pipeline/record.h"

enum {
	LITTERER_MAX_DIRECTORIES = 8
};

struct litterer {
	uint32_t pid;
	uint32_t own_pid; /* in its own namespace */
	uint32_t uid;
	unsigned kinds; /* enum litter_kind */
	bool is_judged; /* since its last exec */
	bool is_node;
	bool has_private_dump;
	int tmp;
	int directories[LITTERER_MAX_DIRECTORIES]; /* of its jitdump, and where it has worked */
	size_t directory_count;
	uint64_t ended; /* when that was seen, or 0 */
};

/* Set the first three members, and zero the rest. */
struct litter {
	const char *directory;	/* the one that the switches name */
	uint64_t began;		/* since 1970, by the clock of files */
	unsigned assumed_kinds; /* for a process that ends before it can be looked at */
	TABLE(uint32_t, struct litterer) processes;
};

/* Takes records as they arrive. */
MUST_CHECK struct error *litter_on_record(struct litter *litter, const struct record *record);

/* Removes the files of the processes that ended well before the pipeline's `flush_time`. */
void litter_sweep(struct litter *litter, uint64_t flush_time);

/* Removes the files of all. */
void litter_deinit(struct litter *litter);
