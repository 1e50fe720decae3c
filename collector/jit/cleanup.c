// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/jit/env.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/jit/jit.h"

enum {
	OPEN_HANDLE = O_PATH | O_DIRECTORY | O_CLOEXEC,
};

void jit_cleanup_init(struct jit_cleanup *cleanup, const char *directory,
		      struct jit_files assumed_files)
{
	*cleanup = (struct jit_cleanup){ .directory = directory,
					 .began = clock_now(CLOCK_REALTIME_COARSE),
					 .assumed_files = assumed_files };
}

static bool has_files(const struct tracked_process *process)
{
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (process->files.by_engine[i])
			return true;
	}
	return false;
}

static struct error *track_process(struct jit_cleanup *cleanup, struct task_ids ids,
				   struct tracked_process **found)
{
	bool is_new = !table_find(&cleanup->processes, &ids.pid);
	struct tracked_process *process = *found = table_intern(&cleanup->processes, &ids.pid);
	TRY_ALLOC(process);
	if (is_new)
		*process = (struct tracked_process){
			.pid = ids.pid,
			.location = { .own_pid = ids.pid,
				      .uid = ANY_USER,
				      .not_before = cleanup->began,
				      .tmp = -1 },
		};
	if (process->is_classified)
		return NULL;

	struct procfs_status status;
	if (procfs_read_status(ids.pid, &status)) {
		process->location.own_pid = status.own_pid;
		process->location.uid = status.file_uid;
	}
	struct jit_files files = cleanup->assumed_files;
	TRY(jit_env_classify_process(ids.pid, cleanup->directory, &files));

	/* Keep a file if the user asked for it in any program that this pid has run. */
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++)
		process->files.by_engine[i] =
			files.by_engine[i] & (is_new ? ~0U : process->files.by_engine[i]);
	process->is_classified = true;
	process->ended = 0;
	if (has_files(process) && process->location.tmp < 0)
		process->location.tmp = procfs_open_tmp(ids.pid);
	if (has_files(process) && process->location.tmp < 0)
		process->location.tmp = open("/tmp", OPEN_HANDLE);
	return NULL;
}

/* Takes ownership of `directory`. */
static void add_directory(struct tracked_process *process, int directory)
{
	AUTO_CLOSE int fd = directory;
	struct stat added;
	struct stat known;

	if (fd < 0 || fstat(fd, &added) < 0 ||
	    process->location.directory_count == PROCESS_MAX_DIRECTORIES)
		return;
	for (size_t i = 0; i < process->location.directory_count; i++) {
		if (fstat(process->location.directories[i], &known) == 0 &&
		    known.st_dev == added.st_dev && known.st_ino == added.st_ino)
			return;
	}
	process->location.directories[process->location.directory_count++] = file_take(&fd);
}

/* Follows no symbolic link. A path in an mmap record has none, so any link was planted later. */
static int open_parent(uint32_t pid, const char *path)
{
	char root[PROCFS_PATH_SIZE];
	char copy[PATH_MAX];
	int directory = open(procfs_path(root, pid, "root"), OPEN_HANDLE);

	if (directory < 0)
		directory = open("/", OPEN_HANDLE);
	snprintf(copy, sizeof(copy), "%s", path);
	for (char *rest = copy, *name; directory >= 0 && (name = strsep(&rest, "/")) && rest;) {
		if (*name) {
			AUTO_CLOSE int outer = directory;
			directory = openat(outer, name, OPEN_HANDLE | O_NOFOLLOW);
		}
	}
	return directory;
}

static void on_jitdump_mapped(const struct jit_cleanup *cleanup, struct tracked_process *process,
			      const struct mmap_event *map)
{
	const char *name = text_base_name(map->path);
	const char *digits = name + strlen("jit-");
	AUTO_CLOSE int directory = open_parent(process->pid, map->path);
	struct stat status;
	uint64_t own_pid;

	if (directory < 0 || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    status.st_ino != map->file.inode || !text_scan_u64(&digits, 10, &own_pid))
		return;
	if (process->location.uid == ANY_USER) {
		process->location.uid = status.st_uid;
		process->location.own_pid = (uint32_t)own_pid;
	}
	process->has_private_dump = text_starts_with(map->path, cleanup->directory);
	process->location.has_outside_dump = !process->has_private_dump;
	add_directory(process, file_take(&directory));
}

struct error *jit_cleanup_on_record(struct jit_cleanup *cleanup, const struct record *record)
{
	struct tracked_process *process = table_find(&cleanup->processes, &record->ids.pid);
	char path[PROCFS_PATH_SIZE];

	if (record->type == RECORD_MAP) {
		bool is_dump = jit_is_dump_path(record->map.path);
		if (!is_dump && strcmp(record->map.path, "//anon") != 0 &&
		    !text_starts_with(record->map.path, "[anon"))
			return NULL;
		TRY(track_process(cleanup, record->ids, &process));
		if (is_dump)
			on_jitdump_mapped(cleanup, process, &record->map);
	} else if (record->type == RECORD_FORK && record->parent.pid == record->ids.pid) {
		/* A new thread may start a file of its own in the current working directory. */
		if (process && process->location.has_outside_dump && has_files(process))
			add_directory(process,
				      open(procfs_path(path, process->pid, "cwd"), OPEN_HANDLE));
	} else if (process && (record->type == RECORD_EXEC || record->type == RECORD_FORK)) {
		process->is_classified = false;
	}
	return NULL;
}

static void remove_files(const struct tracked_process *process)
{
	const struct process_files *location = &process->location;

	if (process->has_private_dump && location->directory_count == 1)
		process_file_remove_if_new(location, location->directories[0],
					   process_jitdump_name(location).text);
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (process->files.by_engine[i])
			jit_engines[i]->remove_files(location, process->files.by_engine[i]);
	}
}

static void untrack_process(struct jit_cleanup *cleanup, struct tracked_process *process)
{
	uint32_t pid = process->pid;

	remove_files(process);
	file_close(&process->location.tmp);
	for (size_t i = 0; i < process->location.directory_count; i++)
		file_close(&process->location.directories[i]);
	table_remove(&cleanup->processes, &pid);
}

void jit_cleanup_poll(struct jit_cleanup *cleanup, uint64_t flush_time)
{
	char path[PROCFS_PATH_SIZE];

	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = cleanup->processes.count; index--;) {
		struct tracked_process *process = &cleanup->processes.items[index];
		if (access(procfs_path(path, process->pid, ""), F_OK) == 0)
			process->ended = 0;
		else if (!process->ended)
			process->ended = clock_now(CLOCK_MONOTONIC);
		else if (flush_time > process->ended)
			untrack_process(cleanup, process);
	}
}

void jit_cleanup_deinit(struct jit_cleanup *cleanup)
{
	while (cleanup->processes.count)
		untrack_process(cleanup, cleanup->processes.items);
	table_deinit(&cleanup->processes);
}
