// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The processes and threads of a recording. State belongs to a lifetime and not to a pid: a fork
 * starts one with the parent's mappings, an exec starts one with none, and the last thread's exit
 * ends one. Calls must come in time order.
 */
#pragma once

#include <sys/queue.h>

#include "libmaps/address_space.h"
#include "libmaps/procfs.h"

/* What the kernel gives for either id in the last moments of a task. */
#define TASK_RELEASED UINT32_MAX

struct task_ids {
	uint32_t pid;
	uint32_t tid;
};

struct process {
	uint32_t pid;
	struct address_space *space;
	struct jit *jit; /* NULL until it is seen to generate code; never inherited */
	bool maps_generated_code;
	bool is_frameless_jvm; /* it maps HotSpot, and is not seen to ask for frame pointers */
	char *program;	       /* its path; NULL until it is known, and for kernel threads */
	bool just_started; /* it has called exec, and the next file that it maps is its program */
	bool awaits_first_run; /* it has called exec, and has not been seen in its new program */
	bool is_stale;	       /* records about it were missed, so its mappings may be wrong */
	uint64_t exec_time;    /* 0 unless its exec was seen */
	LIST_HEAD(, thread) threads;
};

struct thread {
	uint32_t tid;
	struct process *process;
	char comm[COMM_SIZE];
	uint64_t version;   /* unique, and renewed when its name or its program changes */
	uint64_t exit_time; /* 0 while it lives */
	bool was_refreshed; /* since records were last lost */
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

/* All zeroes is an empty table. It must stay in place. */
struct process_table {
	TABLE(uint32_t, struct process_entry) processes;
	TABLE(uint32_t, struct thread_entry) threads;
	struct mapping_cache mappings;
	uint64_t last_version;
	bool has_other_clock; /* set it if samples are not on the clock of jitdumps */
	bool is_live;	      /* set it if the processes run here and now */
};

void process_table_deinit(struct process_table *table);

/* Finds the thread, or adds it. A process that is first met this way is stale. */
MUST_CHECK struct error *process_table_get(struct process_table *table, struct task_ids ids,
					   struct thread **thread);

/* A new thread if the pids agree, else a new process. Whatever had those ids before is gone. */
MUST_CHECK struct error *process_table_fork(struct process_table *table, struct task_ids parent,
					    struct task_ids child);

MUST_CHECK struct error *process_table_exec(struct process_table *table, struct task_ids ids,
					    const char *comm, uint64_t time);
MUST_CHECK struct error *process_table_rename(struct process_table *table, struct task_ids ids,
					      const char *comm);
MUST_CHECK struct error *process_table_map(struct process_table *table, struct task_ids ids,
					   struct mapping *mapping);
MUST_CHECK struct error *process_table_set_program(struct process_table *table,
						   struct process *process, const char *path);

/* Gives the thread's process its `jit`, unless it has one. */
MUST_CHECK struct error *process_table_add_jit(const struct process_table *table,
					       const struct thread *thread);

/* The thread stays until it is reaped, since the kernel's last work for it is sampled too. */
void process_table_exit(struct process_table *table, struct task_ids ids, uint64_t time);

/* Forgets the threads that exited before `time`, and the processes that are left with none. */
void process_table_reap(struct process_table *table, uint64_t time);

/* For when mapping or task records were lost: makes every process stale. */
void process_table_distrust(struct process_table *table);

/* For when exit records were lost: ends, at `time`, each thread that /proc does not have. */
void process_table_check_lives(struct process_table *table, uint64_t time);

/* Reads the thread's name and, if it is stale, its process's program and mappings from /proc. */
MUST_CHECK struct error *process_table_refresh(struct process_table *table, struct thread *thread);
