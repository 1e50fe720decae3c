// SPDX-License-Identifier: GPL-3.0-or-later
/* What /proc says about a running process. A process may vanish at any moment; that is no error. */
#pragma once

#include "libbase/buffer.h"
#include "libmaps/mmap_event.h"

enum {
	PROCFS_PATH_SIZE = 96,
	COMM_SIZE = 64, /* 16 in records, but /proc shows more for kernel threads */
};

typedef VECTOR(uint32_t) pid_vector;

/* These replace the content of `ids`. */
MUST_CHECK struct error *procfs_list_processes(pid_vector *ids);
MUST_CHECK struct error *procfs_list_threads(uint32_t pid, pid_vector *ids);

struct procfs_status {
	uint32_t pid; /* of the thread's process */
	uint32_t parent;
	uint32_t own_pid;	  /* in its own pid namespace */
	uint32_t file_uid;	  /* the owner of the files that it creates */
	uint64_t pending_signals; /* of the thread alone; bit 0 is signal 1 */
	uint64_t blocked_signals;
};

MUST_CHECK bool procfs_parse_status(const char *text, struct procfs_status *status);
MUST_CHECK bool procfs_read_status(uint32_t tid, struct procfs_status *status);

/* Reads /proc/PID/stat for the start of the process, in clock ticks since the boot. */
MUST_CHECK bool procfs_parse_start_ticks(const char *line, uint64_t *ticks);

/* The thread's state as a letter, such as 'R' or 'S'; or 0 if it is gone. */
char procfs_read_state(uint32_t pid, uint32_t tid);

/* In nanoseconds since 1970, and early enough to compare with the times of files; or 0. */
uint64_t procfs_read_start_time(uint32_t pid);

/* Where the kernel put the program and its first stack. A fork keeps these, an exec does not. */
struct procfs_layout {
	struct runtime_addr text_start; /* of the first executable segment */
	struct runtime_addr text_end;
	struct runtime_addr stack_start;
};

/* All zeroes if it cannot be read. */
struct procfs_layout procfs_read_layout(uint32_t tid);

/* An O_PATH descriptor for the thread's /tmp, or -1. It stays valid after a container exits. */
int procfs_open_tmp(uint32_t tid);

/* Writes "/proc/TID/name" to `path`, and returns it. */
const char *procfs_path(char path[PROCFS_PATH_SIZE], uint32_t tid, const char *name);

/* Reads one line of /proc/PID/maps. `event->path` points into the line, which is changed. */
MUST_CHECK bool procfs_parse_map(char *line, struct mmap_event *event, bool *is_executable);

struct procfs_region {
	struct mmap_event map;
	bool is_readable;
	bool is_executable;
};

/* Calls `found` for each mapping of the thread's process, in the order of their addresses. */
MUST_CHECK struct error *
procfs_for_each_region(uint32_t tid,
		       struct error *(*found)(void *context, const struct procfs_region *region),
		       void *context);

/* The end of the mapping that holds `address`, or that address itself if none does. */
MUST_CHECK struct error *procfs_find_region_end(uint32_t tid, struct runtime_addr address,
						struct runtime_addr *end);

/* Calls `found` for each executable mapping of the thread's process. */
MUST_CHECK struct error *procfs_for_each_map(uint32_t tid,
					     struct error *(*found)(void *context,
								    const struct mmap_event *event),
					     void *context);

/* Reads the effective uid. Leaves *uid as it is if the thread is gone. */
void procfs_update_uid(uint32_t tid, uint32_t *uid);

MUST_CHECK bool procfs_read_comm(uint32_t tid, char comm[COMM_SIZE]);

/* The path of the program that the thread runs, without " (deleted)". */
MUST_CHECK bool procfs_read_program(uint32_t tid, char path[PATH_MAX]);

/* Whether we run in the pid namespace of the host, and so can see every process. */
bool procfs_is_initial_pid_namespace(void);
