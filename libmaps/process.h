// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The processes and threads of a recording. State belongs to a lifetime and not to a pid: a fork
 * starts one with the parent's mappings, an exec starts one with none, and the last thread's exit
 * ends one. Calls must come in time order.
 *
 * A gap is a period in which mapping and task records may have been lost, so it invalidates all
 * that was known. A live process is then read from /proc again. That snapshot is newer than the
 * records being processed, so it is applied only once they have caught up with it.
 */
#pragma once

#include <sys/queue.h>

#include "libmaps/address_space.h"
#include "libmaps/jit/jit.h"
#include "libmaps/process_runtimes.h"
#include "libmaps/procfs.h"

/* What the kernel gives for either id in the last moments of a task. */
#define TASK_RELEASED UINT32_MAX

struct task_ids {
	uint32_t pid;
	uint32_t tid;
};

/* What /proc showed at `time`, with the mappings of later records added. */
struct process_snapshot {
	uint64_t time; /* 0 if there is none */
	struct address_space *space;
	char *program;
	bool may_have_copy; /* of a file's text */
};

/* When to look for text that was moved to huge pages; see moved_text.h. */
struct moved_text_schedule {
	uint64_t due; /* the time of a sample; 0 for never */
	uint32_t attempts;
};

#define UID_UNKNOWN UINT32_MAX

/* Who started a process, and as whom it runs. This outlasts an exec. */
struct process_origin {
	uint32_t parent_pid; /* 0 if it is not known */
	char parent_comm[COMM_SIZE];
	uint32_t uid; /* the effective one, as last seen; or UID_UNKNOWN */
};

struct process {
	uint32_t pid;
	struct process_origin origin;
	struct address_space *space;
	struct jit *jit; /* NULL until it is seen to generate code, or inherits names */
	struct process_runtimes *runtimes; /* may be NULL, and always is in an import */
	bool maps_jit_code;
	bool jit_omits_frame_pointers; /* its runtime says so; a jitdump overrides this */
	char *program;	   /* its path; NULL until it is known, and for kernel threads */
	bool just_started; /* it has called exec, and the next file that it maps is its program */
	bool awaits_first_run; /* it has called exec, and has not been seen in its new program */
	bool is_incomplete;    /* `space` may lack mappings for which no record came */
	bool follows_gap;      /* and a gap is the reason */
	struct process_snapshot snapshot;
	struct exec_times exec_times;
	struct moved_text_schedule moved_text;
	LIST_HEAD(, thread) threads;
};

struct thread {
	uint32_t tid;
	struct process *process;
	char comm[COMM_SIZE];
	uint64_t version;   /* unique, and renewed when its name or its program changes */
	uint64_t exit_time; /* 0 while it lives */
	bool is_checked;    /* records or /proc have given all that can be known of it */
	LIST_ENTRY(thread) siblings;
};

struct process_entry {
	uint32_t pid;
	struct process *process;
};

struct thread_entry {
	uint32_t tid;
	struct thread *thread;
};

/* How the language runtimes, which this library does not know, see processes. Each may be NULL. */
struct process_hooks {
	/* Sees a mapping before it is added. `live_tid` is a thread to read in /proc, or 0. */
	struct error *(*on_mapping)(struct process *process, uint32_t live_tid,
				    const struct mapping *mapping);
	bool (*is_likely_runtime)(const char *file_name);
	jitdump_dialect_finder *find_dialect;
};

/* All zeroes is an empty table. It must stay in place. */
struct process_table {
	TABLE(uint32_t, struct process_entry) processes;
	TABLE(uint32_t, struct thread_entry) threads;
	struct mapping_cache mappings;
	struct process_hooks hooks;
	uint64_t last_version;
	size_t perf_maps_bytes;	    /* the memory of all processes' perf maps */
	uint64_t moved_text_repaid; /* when searches for moved text have their full budget again */
	uint32_t open_gaps;
	bool has_had_gap;
	uint32_t resync_left; /* process_sync_some() has yet to visit the entries before this */
	bool has_other_clock; /* set it if samples are not on the clock of jitdumps */
	bool is_live;	      /* set it if the processes run here and now */
};

void process_table_deinit(struct process_table *table);

/* A copy of the process as it is now, with no threads and in no table; NULL without memory. */
struct process *process_clone(const struct process *process);

/* For a clone. A table destroys its own processes. */
void process_destroy(struct process *process);

/* Returns NULL if it is not known. */
const struct thread *process_table_find(const struct process_table *table, uint32_t tid);

/* Finds the thread, or adds it. A process that is first met this way is incomplete. */
MUST_CHECK struct error *process_table_get(struct process_table *table, struct task_ids ids,
					   struct thread **thread);

/* A new thread if the pids agree, else a new process. Whatever had those ids before is gone. */
MUST_CHECK struct error *process_table_fork(struct process_table *table, struct task_ids parent,
					    struct task_ids child, uint64_t time);

/* For a process whose fork was not seen. */
void process_table_set_parent(const struct process_table *table, struct process *child,
			      uint32_t pid);

/* Whether the process has names for JIT code, which process_table_inherit_jit() would pass on. */
bool process_table_has_jit(const struct process_table *table, uint32_t pid);

/* After the fork of such a process, at `time`: gives the child the names from before the fork. */
MUST_CHECK struct error *process_table_inherit_jit(struct process_table *table, uint32_t parent,
						   struct task_ids child, uint64_t time);

MUST_CHECK struct error *process_table_exec(struct process_table *table, struct task_ids ids,
					    const char *comm, uint64_t time);
MUST_CHECK struct error *process_table_rename(struct process_table *table, struct task_ids ids,
					      const char *comm);
MUST_CHECK struct error *process_table_map(struct process_table *table, struct task_ids ids,
					   struct mapping *mapping);

/* A NULL `path` means that it is not known. */
MUST_CHECK struct error *process_table_set_program(struct process_table *table,
						   struct process *process, const char *path);

/* An empty `comm` means that it is not known. */
void process_table_set_comm(struct process_table *table, struct thread *thread, const char *comm);

/* Adds a mapping that /proc shows to the process's snapshot. */
MUST_CHECK struct error *process_table_map_in_snapshot(struct process_table *table,
						       const struct thread *thread,
						       struct mapping *mapping);

/* Makes the snapshot the process's state. */
MUST_CHECK struct error *process_table_apply_snapshot(struct process_table *table,
						      struct process *process);

/* Gives the thread's process its `jit`, unless it has one. */
MUST_CHECK struct error *process_table_add_jit(struct process_table *table,
					       const struct thread *thread);

/* The thread stays until it is reaped, since the kernel's last work for it is sampled too. */
void process_table_exit(struct process_table *table, struct task_ids ids, uint64_t time);

/* Removes the threads that exited before `time`, and the processes that are left with none. */
void process_table_reap(struct process_table *table, uint64_t time);

/* Gaps may overlap. An end with no beginning is a gap of no length. */
void process_table_begin_gap(struct process_table *table);
void process_table_end_gap(struct process_table *table);
