// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/tmp_directory.h"

#include <fcntl.h>
#include <unistd.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libmaps/procfs.h"

static bool is_same(const struct tmp_directory *directory, const struct stat *status)
{
	return status->st_dev == directory->device && status->st_ino == directory->inode;
}

bool tmp_directory_find(struct tmp_directory *directory, uint32_t tid)
{
	struct stat status;
	AUTO_CLOSE int fd = procfs_open_tmp(tid);
	if (fd < 0 || fstat(fd, &status) < 0)
		return false;

	*directory = (struct tmp_directory){ -1, tid, status.st_dev, status.st_ino };
	if (stat("/tmp", &status) == 0 && is_same(directory, &status))
		directory->tid = (uint32_t)getpid();
	else if (!descriptor_is_in_reserve(fd))
		directory->fd = file_take(&fd);
	return true;
}

void tmp_directory_deinit(struct tmp_directory *directory)
{
	file_close(&directory->fd);
}

int tmp_directory_open(const struct tmp_directory *directory, const char *name)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	if (directory->fd >= 0)
		return openat(directory->fd, name, flags);

	errno = ENOENT;
	AUTO_CLOSE int fd = -1;
	if (directory->tid == (uint32_t)getpid())
		fd = open("/tmp", O_PATH | O_CLOEXEC);
	else if (directory->tid)
		fd = procfs_open_tmp(directory->tid);

	/* The thread may have ended, and its id gone to one with another /tmp. */
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0 || !is_same(directory, &status))
		return -1;
	return openat(fd, name, flags);
}
