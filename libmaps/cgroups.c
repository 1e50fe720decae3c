// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libbase/tree_walk.h"

/* Bounds the cache, since containers come and go. A dropped id is looked up again if needed. */
enum {
	MAX_KNOWN = 1 << 14
};

void cgroups_deinit(struct cgroups *cgroups)
{
	buffer_deinit(&cgroups->mount);
	table_deinit(&cgroups->known);
	string_pool_deinit(&cgroups->paths);
}

/* The perf_event controller is in the cgroup v2 hierarchy, unless a v1 hierarchy has it. */
static struct error *find_mount(struct buffer *mount)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return NULL;

	char line[2 * PATH_MAX];
	for (struct mntent entry; getmntent_r(mounts, &entry, line, sizeof(line));) {
		bool is_unified = strcmp(entry.mnt_type, "cgroup2") == 0;
		bool is_v1_controller =
			strcmp(entry.mnt_type, "cgroup") == 0 && hasmntopt(&entry, "perf_event");
		if (is_v1_controller || (is_unified && !mount->bytes.count)) {
			buffer_clear(mount);
			buffer_put_text(mount, entry.mnt_dir);
		}
		if (is_v1_controller)
			break;
	}
	endmntent(mounts);
	return buffer_check(mount);
}

static struct error *store_path(struct cgroups *cgroups, uint64_t id, const char *path)
{
	struct known_cgroup *known = table_intern(&cgroups->known, &id);
	TRY_ALLOC(known);
	return string_pool_add(&cgroups->paths, path, &known->path);
}

struct error *cgroups_add(struct cgroups *cgroups, uint64_t id, const char *path)
{
	if (cgroups->known.count >= MAX_KNOWN) {
		table_clear(&cgroups->known);
		string_pool_deinit(&cgroups->paths);
	}
	return store_path(cgroups, id, path);
}

static struct error *find_mount_once(struct cgroups *cgroups)
{
	if (!cgroups->sought_mount)
		TRY(find_mount(&cgroups->mount));
	cgroups->sought_mount = true;
	return NULL;
}

/* The path in the text of /proc/PID/cgroup, which is changed. A v1 hierarchy comes before v2. */
static const char *find_path(char *lines)
{
	const char *unified = NULL;

	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *path = strchr(line, '/');
		if (path && memmem(line, (size_t)(path - line), "perf_event", strlen("perf_event")))
			return path;
		if (text_starts_with(line, "0::"))
			unified = path;
	}
	return unified;
}

/* A group's id is the inode of its directory. */
struct error *cgroups_find_of_thread(struct cgroups *cgroups, uint32_t tid, uint64_t *id)
{
	char name[PROCFS_PATH_SIZE];
	AUTO_BUFFER struct buffer lines = { 0 };
	AUTO_BUFFER struct buffer directory = { 0 };
	TRY(find_mount_once(cgroups));
	TRY(error_ignore_unless_oom(
		file_read_whole(procfs_path(name, tid, "cgroup"), MIB, &lines)));

	const char *path = find_path(buffer_text(&lines));
	TRY(buffer_check(&lines));
	if (!path || !cgroups->mount.bytes.count)
		return NULL;

	struct stat status;
	buffer_printf(&directory, "%s%s", buffer_text(&cgroups->mount), path);
	TRY(buffer_check(&directory));
	if (stat(buffer_text(&directory), &status) < 0)
		return NULL;
	*id = status.st_ino;
	return cgroups_add(cgroups, *id, path);
}

static struct error *add_from_entry(void *cgroups, const struct tree_entry *entry)
{
	struct stat status;
	if (!entry->is_directory || fstatat(entry->parent, entry->name, &status, 0) < 0)
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "/%s", entry->path);
	const char *text = buffer_text(&path);
	TRY(buffer_check(&path));
	return store_path(cgroups, status.st_ino, text);
}

static struct error *scan_hierarchy(struct cgroups *cgroups)
{
	struct stat status;
	AUTO_CLOSE int top = open(buffer_text(&cgroups->mount), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0 || fstat(top, &status) < 0)
		return NULL;
	TRY(store_path(cgroups, status.st_ino, "/"));
	return tree_walk(top, TREE_WALK_ANY_DEPTH, add_from_entry, cgroups);
}

static struct error *resolve_id(struct cgroups *cgroups, uint64_t id, uint32_t tid)
{
	uint64_t found = 0;

	TRY(cgroups_find_of_thread(cgroups, tid, &found));
	if (found == id)
		return NULL;
	TRY(cgroups_add(cgroups, id, ""));
	return cgroups->mount.bytes.count ? scan_hierarchy(cgroups) : NULL;
}

struct error *cgroups_path(struct cgroups *cgroups, uint64_t id, uint32_t tid, const char **path)
{
	if (id && tid && !table_find(&cgroups->known, &id))
		TRY(resolve_id(cgroups, id, tid));

	const struct known_cgroup *known = table_find(&cgroups->known, &id);
	*path = string_pool_text(&cgroups->paths, known ? known->path : 0);
	return NULL;
}

struct error *cgroup_open(const char *path, int *fd)
{
	AUTO_BUFFER struct buffer mount = { 0 };
	TRY(find_mount(&mount));
	if (!mount.bytes.count)
		return error_hint(error_new("no cgroup hierarchy with perf_event is mounted"),
				  "try 'mount -t cgroup2 none /sys/fs/cgroup'");

	AUTO_BUFFER struct buffer directory = { 0 };
	if (!text_starts_with(path, buffer_text(&mount)))
		buffer_printf(&directory, "%s%s", buffer_text(&mount), *path == '/' ? "" : "/");
	buffer_put_text(&directory, path);
	TRY(buffer_check(&directory));

	*fd = open(buffer_text(&directory), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return error_hint(error_errno(errno, "cannot open the cgroup %s", path),
				  "give a directory under %s; /proc/PID/cgroup shows a process's",
				  buffer_text(&mount));
	return NULL;
}

static struct error *add_listed_threads(void *context, const struct tree_entry *entry)
{
	/* The list has one name in cgroup v2 and another in v1. */
	if (entry->is_directory ||
	    (strcmp(entry->name, "cgroup.threads") != 0 && strcmp(entry->name, "tasks") != 0))
		return NULL;

	AUTO_BUFFER struct buffer lines = { 0 };
	AUTO_CLOSE int handle = openat(entry->parent, entry->name, O_PATH | O_CLOEXEC);
	TRY(error_ignore_unless_oom(file_read_whole(file_fd_path(handle).text, 64 * MIB, &lines)));

	pid_vector *tids = context;
	const char *at = buffer_text(&lines);
	for (uint64_t tid; text_scan_u64(&at, 10, &tid); at += *at == '\n')
		TRY(vector_push(tids, (uint32_t)tid));
	return buffer_check(&lines);
}

struct error *cgroup_list_threads(int fd, pid_vector *tids)
{
	tids->count = 0;
	return tree_walk(fd, TREE_WALK_ANY_DEPTH, add_listed_threads, tids);
}
