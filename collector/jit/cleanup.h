// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Removes the files that JIT engines wrote only because of --jit. It learns of processes from their
 * mappings, so they need no sample.
 */
#pragma once

#include "collector/jit/engine.h"

struct tracked_process {
	uint32_t pid;
	struct process_files location;
	struct jit_files files;
	bool is_classified;    /* since its last exec */
	bool has_private_dump; /* it mapped a jitdump inside the directory of --jit */
	uint64_t ended;	       /* when its end was noticed, or 0 */
};

/* All zeroes is a cleanup that tracks nothing. */
struct jit_cleanup {
	const char *directory;
	uint64_t began;
	struct jit_files assumed_files;
	TABLE(uint32_t, struct tracked_process) processes;
};

/*
 * Starts tracking. `directory` is the one that the environment names, and must outlive `cleanup`.
 * `assumed_files` applies to a process that ends before its environment can be read.
 */
void jit_cleanup_init(struct jit_cleanup *cleanup, const char *directory,
		      struct jit_files assumed_files);

/* Takes records as they arrive. */
MUST_CHECK struct error *jit_cleanup_on_record(struct jit_cleanup *cleanup,
					       const struct record *record);

/* Removes the files of the processes that ended before the pipeline's `flush_time`. */
void jit_cleanup_poll(struct jit_cleanup *cleanup, uint64_t flush_time);

/* Removes the files of all processes. */
void jit_cleanup_deinit(struct jit_cleanup *cleanup);
