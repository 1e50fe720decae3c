// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/mapped_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/privileges.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"

#define HANDLE_FLAGS (O_PATH | O_CLOEXEC)

/* Opens a link under /proc only if it names the mapped file. */
static int open_link_to(int at, const char *link, const char *path)
{
	char target[PATH_MAX + sizeof(DELETED_SUFFIX)];
	ssize_t length = readlinkat(at, link, target, sizeof(target) - 1);
	if (length < 0)
		return -1;
	target[length] = '\0';

	const char *rest = text_starts_with(target, path) ? target + strlen(path) : NULL;
	if (rest && (!*rest || strcmp(rest, DELETED_SUFFIX) == 0))
		return openat(at, link, HANDLE_FLAGS);
	errno = ENOENT;
	return -1;
}

static int open_by_descriptor(uint32_t tid, const char *path)
{
	char directory[PROCFS_PATH_SIZE];
	DIR *listing = opendir(procfs_path(directory, tid, "fd"));
	if (!listing)
		return -1;

	int handle = -1;
	for (const struct dirent *entry; handle < 0 && (entry = readdir(listing));)
		handle = open_link_to(dirfd(listing), entry->d_name, path);
	closedir(listing);
	errno = ENOENT;
	return handle;
}

static int open_handle(const struct mmap_event *event, uint32_t tid, enum file_route route)
{
	char link[PROCFS_PATH_SIZE];

	switch (route) {
	case ROUTE_MAP_FILES:
		snprintf(link, sizeof(link), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
			 event->start.value, event->end.value);
		return open_link_to(AT_FDCWD, link, event->path);
	case ROUTE_ROOT:
		return open_in_root(procfs_path(link, tid, "root"), event->path);
	case ROUTE_EXE:
		return open_link_to(AT_FDCWD, procfs_path(link, tid, "exe"), event->path);
	case ROUTE_FD:
		return open_by_descriptor(tid, event->path);
	default:
		return open_in_root("/", event->path);
	}
}

bool mapped_file_changed_since(const struct stat *status, uint64_t monotonic_time)
{
	if (!monotonic_time)
		return false;

	uint64_t since_then = clock_now(CLOCK_MONOTONIC) - monotonic_time;
	uint64_t now = clock_now(CLOCK_REALTIME);

	/*
	 * Unlinking changes the ctime too, so use the mtime of a deleted file. A time in the future
	 * comes from another machine's clock, and is ignored.
	 */
	uint64_t changed = clock_nanoseconds(status->st_nlink ? status->st_ctim : status->st_mtim);
	return changed > now - since_then && changed <= now;
}

/* On btrfs and overlayfs, stat() and the mapping disagree about the device. */
static bool is_on_other_device(const struct mapped_file *file, const struct mmap_event *event)
{
	struct statfs system;
	return file->status.st_dev != event->file.device && fstatfs(file->handle, &system) == 0 &&
	       (uint32_t)system.f_type != BTRFS_SUPER_MAGIC &&
	       system.f_type != OVERLAYFS_SUPER_MAGIC;
}

struct error *mapped_file_replaced(void)
{
	return error_new("the file was replaced or changed before it could be read");
}

struct error *mapped_file_no_descriptors(void)
{
	struct error *err = error_new(DESCRIPTORS_RAN_OUT);
	if (err->kind != ERROR_NO_MEMORY)
		err->errnum = EMFILE;
	return err;
}

struct error *mapped_file_find(struct mapped_file *file, const struct mmap_event *event,
			       struct map_origin origin, enum file_route route)
{
	file->handle = open_handle(event, origin.tid, route);
	if (file->handle < 0 && errno == ENOENT)
		return error_errno(
			ENOENT, "the file was deleted or out of reach%s",
			geteuid() ? " (root can read such a file while its process lives)" : "");
	if (file->handle < 0 || fstat(file->handle, &file->status) < 0)
		return error_errno(errno, "it could not be opened");
	if (event->file.build_id.size)
		return NULL;

	/*
	 * Our own root may hold another file at a container's path, with the same inode number. A
	 * process may also point the path at such a file that only root can read.
	 */
	bool checks_device =
		route == ROUTE_PATH || (route == ROUTE_ROOT && privileges_can_read_any_file());
	if (file->status.st_ino != event->file.inode ||
	    (checks_device && is_on_other_device(file, event)) ||
	    mapped_file_changed_since(&file->status, origin.time))
		return mapped_file_replaced();
	return NULL;
}

void mapped_file_deinit(struct mapped_file *file)
{
	file_close(&file->handle);
}
