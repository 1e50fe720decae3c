// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/litter.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/jit/scratch.h"
#include "collector/jit/switches.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/jit/jit.h"

#define ANY_USER UINT32_MAX

enum {
	OPEN_HANDLE = O_PATH | O_DIRECTORY | O_CLOEXEC,
	NAME_SIZE = 64,
};

static struct error *find_litterer(struct litter *litter, struct task_ids ids,
				   struct litterer **found)
{
	bool is_new = !table_find(&litter->processes, &ids.pid);
	struct litterer *process = *found = table_intern(&litter->processes, &ids.pid);
	TRY_ALLOC(process);
	if (is_new)
		*process = (struct litterer){
			.pid = ids.pid, .own_pid = ids.pid, .uid = ANY_USER, .kinds = ~0U, .tmp = -1
		};
	if (process->is_judged)
		return NULL;

	struct procfs_status status;
	if (procfs_read_status(ids.pid, &status)) {
		process->own_pid = status.own_pid;
		process->uid = status.file_uid;
	}
	unsigned kinds = litter->assumed_kinds;
	TRY(switches_judge_process(ids.pid, litter->directory, &kinds));
	process->kinds &= kinds;
	process->is_judged = true;
	process->ended = 0;
	if (process->kinds && process->tmp < 0)
		process->tmp = procfs_open_tmp(ids.pid);
	if (process->kinds && process->tmp < 0)
		process->tmp = open("/tmp", OPEN_HANDLE);
	return NULL;
}

/* Takes `directory`. */
static void add_directory(struct litterer *process, int directory)
{
	AUTO_CLOSE int fd = directory;
	struct stat added;
	struct stat known;

	if (fd < 0 || fstat(fd, &added) < 0 || process->directory_count == LITTERER_MAX_DIRECTORIES)
		return;
	for (size_t i = 0; i < process->directory_count; i++) {
		if (fstat(process->directories[i], &known) == 0 && known.st_dev == added.st_dev &&
		    known.st_ino == added.st_ino)
			return;
	}
	process->directories[process->directory_count++] = file_take(&fd);
}

/* The kernel's paths pass through no link, so one that is met here was put there since. */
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

static void notice_dump(const struct litter *litter, struct litterer *process,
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
	if (process->uid == ANY_USER) {
		process->uid = status.st_uid;
		process->own_pid = (uint32_t)own_pid;
	}
	process->has_private_dump = text_starts_with(map->path, litter->directory);
	process->is_node = !process->has_private_dump;
	add_directory(process, file_take(&directory));
}

struct error *litter_on_record(struct litter *litter, const struct record *record)
{
	struct litterer *process = table_find(&litter->processes, &record->ids.pid);
	char path[PROCFS_PATH_SIZE];

	if (record->type == RECORD_MAP) {
		bool is_dump = jit_is_dump_path(record->map.path);
		if (!is_dump && strcmp(record->map.path, "//anon") != 0 &&
		    !text_starts_with(record->map.path, "[anon"))
			return NULL;
		TRY(find_litterer(litter, record->ids, &process));
		if (is_dump)
			notice_dump(litter, process, &record->map);
	} else if (record->type == RECORD_FORK && record->parent.pid == record->ids.pid) {
		/* Each of Node's workers starts a log in the working directory of that moment. */
		if (process && process->is_node && (process->kinds & LITTER_NODE_LOGS))
			add_directory(process,
				      open(procfs_path(path, process->pid, "cwd"), OPEN_HANDLE));
	} else if (process && (record->type == RECORD_EXEC || record->type == RECORD_FORK)) {
		process->is_judged = false;
	}
	return NULL;
}

struct removal {
	const struct litter *litter;
	const struct litterer *process;
	bool has_found_log;
};

static bool is_fresh(const struct removal *removal, int directory, const char *name)
{
	struct statx status;
	if (statx(directory, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) <
	    0)
		return false;

	/* Where births are not recorded, the last write is all that there is to go by. */
	struct statx_timestamp born =
		status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_mtime;
	uint32_t uid = removal->process->uid;
	return S_ISREG(status.stx_mode) && status.stx_nlink == 1 &&
	       (uid == ANY_USER || status.stx_uid == uid) &&
	       (uint64_t)born.tv_sec * SECOND + born.tv_nsec >= removal->litter->began;
}

static void remove_if_fresh(const struct removal *removal, int directory, const char *name)
{
	if (is_fresh(removal, directory, name))
		unlinkat(directory, name, 0);
}

static void visit_log(int directory, const char *name, void *context)
{
	struct removal *removal = context;
	char pattern[NAME_SIZE];

	snprintf(pattern, sizeof(pattern), "isolate-0x*-%u-v8.log", removal->process->own_pid);
	if (fnmatch(pattern, name, 0) != 0 || !is_fresh(removal, directory, name))
		return;
	removal->has_found_log = true;
	if (removal->process->kinds & LITTER_NODE_LOGS)
		unlinkat(directory, name, 0);
}

/* Other programs write perf maps and jitdumps unasked, so a file must show whose it is. */
static bool begins_with(int directory, const char *name, const void *sign, size_t size)
{
	char start[NAME_SIZE];
	struct stat status;
	AUTO_CLOSE int handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSE int fd = handle < 0 ? -1 : file_reopen_regular(handle, &status);
	ssize_t length = fd < 0 ? -1 : file_read_at(fd, start, sizeof(start), 0);
	return length > 0 && memmem(start, (size_t)length, sign, size);
}

static void remove_files(const struct litter *litter, const struct litterer *process)
{
	static const uint32_t v8_sign = 0xdeadbeef;
	static const char python_sign[] = " py::";
	struct removal removal = { litter, process, false };
	char name[NAME_SIZE];
	bool is_v8 = false;

	snprintf(name, sizeof(name), "jit-%u.dump", process->own_pid);
	for (size_t i = 0; i < process->directory_count; i++) {
		int directory = process->directories[i];
		if (process->is_node && process->kinds) {
			directory_for_each(directory, visit_log, &removal);
			is_v8 |= removal.has_found_log ||
				 begins_with(directory, name, &v8_sign, sizeof(v8_sign));
		}
		if (is_v8 ? process->kinds & LITTER_NODE_DUMP
			  : process->has_private_dump && process->directory_count == 1)
			remove_if_fresh(&removal, directory, name);
	}

	snprintf(name, sizeof(name), "perf-%u.map", process->own_pid);
	if (is_v8 ? process->kinds & LITTER_NODE_MAP
		  : (process->kinds & LITTER_PYTHON_MAP) &&
			    begins_with(process->tmp, name, python_sign, strlen(python_sign)))
		remove_if_fresh(&removal, process->tmp, name);
}

static void let_go(struct litter *litter, struct litterer *process)
{
	uint32_t pid = process->pid;

	remove_files(litter, process);
	file_close(&process->tmp);
	for (size_t i = 0; i < process->directory_count; i++)
		file_close(&process->directories[i]);
	table_remove(&litter->processes, &pid);
}

void litter_sweep(struct litter *litter, uint64_t flush_time)
{
	char path[PROCFS_PATH_SIZE];

	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = litter->processes.count; index--;) {
		struct litterer *process = &litter->processes.items[index];
		if (access(procfs_path(path, process->pid, ""), F_OK) == 0)
			process->ended = 0;
		else if (!process->ended)
			process->ended = clock_now(CLOCK_MONOTONIC);
		else if (flush_time > process->ended)
			let_go(litter, process);
	}
}

void litter_deinit(struct litter *litter)
{
	while (litter->processes.count)
		let_go(litter, litter->processes.items);
	table_deinit(&litter->processes);
}
