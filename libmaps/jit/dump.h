// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads a jitdump as it grows. Its content is untrusted. */
#pragma once

#include "libbase/jitdump.h"
#include "libmaps/jit/code.h"
#include "libmaps/jit/dialect.h"

enum change_kind {
	CHANGE_NONE, /* there is no further whole record, for now */
	CHANGE_LOAD,
	CHANGE_MOVE,
	CHANGE_UNLOAD,
	CHANGE_CLOSE, /* the runtime goes on changing its code, but stops writing records */
};

struct code_change {
	enum change_kind kind;
	uint64_t time;		  /* on CLOCK_MONOTONIC; 0 if it is on another clock */
	struct jit_code *code;	  /* of a load; the caller's, with no serial yet */
	struct runtime_addr from; /* of a move or an unload */
	struct runtime_addr to;
	uint32_t pid; /* that made a load or a move */
};

/* A record of lines or inlines, which belongs to the load record that follows it. */
struct pending_debug_info {
	struct runtime_addr address;
	struct dump_extent extent;
};

/* The fork by which a process inherited a jitdump. All zeroes for a process's own. */
struct jit_fork {
	uint64_t time;
	uint32_t child; /* its pid, in its own namespace */
};

struct jit_dump_options {
	bool ignores_times;		      /* the samples are on another clock */
	jitdump_dialect_finder *find_dialect; /* may be NULL */
	struct jit_fork fork;
};

struct jit_dump {
	int fd;
	uint64_t file_size; /* as last seen */
	uint64_t size;	    /* of the part that has been written */
	uint64_t filled; /* in a preallocated file: the end of the records known to be complete */
	bool is_preallocated;  /* the file ended in zeroes when last seen */
	bool writer_has_ended; /* set it once nothing more can be written */
	uint64_t position;
	struct jitdump_header header; /* all zeroes until it has been written */
	uint64_t traits;	      /* enum jitdump_trait */

	struct jit_dump_options options;
	const struct jitdump_dialect *dialect; /* NULL if the file follows the format */
	void *dialect_state;		       /* NULL until the first load */

	const char *problem; /* why reading has stopped for good, or NULL */
	uint64_t skipped;    /* malformed records */

	struct pending_debug_info lines;
	struct pending_debug_info inlines;
	struct dump_extent unwind;
	struct buffer window;
	uint64_t window_start;
};

/* Takes `fd`. The dump must stay in place, and outlive any use of its code's details. */
void jit_dump_init(struct jit_dump *dump, int fd, struct jit_dump_options options);
void jit_dump_deinit(struct jit_dump *dump);

/* Looks at how much has been written, and returns whether that has grown. */
bool jit_dump_poll(struct jit_dump *dump);

/* Reads the next record, if it lies within the size that the last poll saw. */
MUST_CHECK struct error *jit_dump_next(struct jit_dump *dump, struct code_change *change);

/* Replaces the content of `out`, which is left empty if the bytes are no longer there. */
MUST_CHECK struct error *jit_dump_load(const struct jit_dump *dump, struct dump_extent extent,
				       struct buffer *out);
