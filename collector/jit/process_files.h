// SPDX-License-Identifier: GPL-3.0-or-later
/* Locates the files that a process wrote because of --jit, and checks each before its removal. */
#pragma once

#include "libbase/macros.h"

#define ANY_USER UINT32_MAX

enum {
	PROCESS_MAX_DIRECTORIES = 8,
	PROCESS_FILE_NAME_SIZE = 64,
};

/* Directories are held open while the process lives, so that no path can be redirected later. */
struct process_files {
	uint32_t own_pid;      /* in its own namespace */
	uint32_t uid;	       /* or ANY_USER */
	uint64_t not_before;   /* when the recording began, by the clock of file times */
	bool has_outside_dump; /* it mapped a jitdump outside the directory of --jit */
	int tmp;	       /* its /tmp, or -1 */
	int directories[PROCESS_MAX_DIRECTORIES]; /* of its jitdump, and its working directories */
	size_t directory_count;
};

struct process_file_name {
	char text[PROCESS_FILE_NAME_SIZE];
};

struct process_file_name process_jitdump_name(const struct process_files *process);
struct process_file_name process_perf_map_name(const struct process_files *process);

/* Whether it is a regular file with one name, of the process's user, made during the recording. */
bool process_file_is_new(const struct process_files *process, int directory, const char *name);

void process_file_remove_if_new(const struct process_files *process, int directory,
				const char *name);

/* Whether the first bytes hold `signature`. Other programs write perf maps and jitdumps too. */
bool process_file_has_signature(int directory, const char *name, const void *signature,
				size_t size);
