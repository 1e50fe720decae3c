// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The names that one process gave to its generated code, in jitdumps and a perf map. They are kept
 * apart from its mappings, so that a later mapping over the code removes no name.
 * Reference-counted.
 */
#pragma once

#include "libmaps/jit/perf_map.h"
#include "libmaps/jit/replay.h"

struct jit {
	size_t references;
	uint32_t pid;
	uint64_t last_serial;
	uint64_t polled_at;
	struct jitdump_replay *replays; /* a list; nearly always of one or none */
	struct perf_map map;		/* its own, which heads the list of inherited ones */
	struct range_map covered_text;	/* memory that was mapped over a file's code */
	bool lacked_descriptor; /* a jitdump or /tmp was not opened: no descriptor was free */
	bool has_too_many_dumps;
};

/* When a process called exec, on CLOCK_MONOTONIC. Each is 0 if no such call was seen. */
struct exec_times {
	uint64_t latest;
	uint64_t ended_jit; /* the latest one that replaced a program with JIT code */
};

/*
 * Finds the process's /tmp through its thread `tid`, so call this early. With `tid` 0 there is no
 * perf map. `perf_maps_bytes` is shared by all processes, and must outlive them.
 */
MUST_CHECK struct error *jit_create(uint32_t pid, uint32_t tid, struct exec_times exec,
				    size_t *perf_maps_bytes, struct jit **jit);
struct jit *jit_ref(struct jit *jit);
void jit_unref(struct jit *jit);

/* Whether `path` is a jitdump's, which a runtime maps only so that profilers learn of it. */
bool jit_is_dump_path(const char *path);

/* Keeps a duplicate of `fd`. A file that was added before is ignored. */
MUST_CHECK struct error *jit_add_dump(struct jit *jit, int fd, struct jit_dump_options options);

/* Call it at a fork, to learn whether there are names to inherit. */
MUST_CHECK struct error *jit_prepare_fork(struct jit *parent, bool *has_names);

/*
 * Then gives the new child the names that `parent` had at `time`, on CLOCK_MONOTONIC. The child's
 * own names take precedence. No file is read until the child's first poll.
 */
MUST_CHECK struct error *jit_inherit(struct jit *child, const struct jit *parent, uint64_t time);

/* Says that the process has ended, so the last record of a preallocated jitdump is complete. */
void jit_mark_ended(struct jit *jit);

/*
 * Reads what was written since the last poll. If a jitdump has grown, the caller should repeat its
 * look-ups that were not final, in time order, before any new one.
 */
MUST_CHECK struct error *jit_poll(struct jit *jit, enum perf_map_reading reading,
				  bool *dump_has_grown);

/* Replays the jitdumps up to `time`. It never goes back. */
MUST_CHECK struct error *jit_advance(struct jit *jit, uint64_t time);

struct jit_lookup {
	struct jit_code *code; /* NULL if there is none; lasts until the next poll or advance */
	bool is_ambiguous;     /* the address has had other names, and nothing says when */
	bool is_final;	       /* no record that is yet to be written can change it */
};

/* After jit_advance() to `time`. */
struct jit_lookup jit_find(const struct jit *jit, struct runtime_addr address, uint64_t time);

/* For an address where no jitdump had code at `time`, however far the replay has gone since. */
struct jit_lookup jit_find_again(const struct jit *jit, struct runtime_addr address, uint64_t time);

/* After jit_advance() to `time`: whether the jitdumps have been written up to there. */
bool jit_has_reached(const struct jit *jit, uint64_t time);

/* By what its jitdump says. If that says nothing, or `jit` is NULL, the answer is `presumed`. */
bool jit_omits_frame_pointers(const struct jit *jit, bool presumed);

/* Notes that unnamed code in the range may be a file's, and no JIT's. Accepts a NULL `jit`. */
MUST_CHECK struct error *jit_note_covered_text(struct jit *jit, struct range range);

/* Why the address has no name, unless it is simply that no runtime named it; or NULL. */
const char *jit_problem(const struct jit *jit, struct runtime_addr address);

/* Once the process has ended: appends one line about any unusable files or records. */
void jit_describe_errors(const struct jit *jit, struct buffer *line);
