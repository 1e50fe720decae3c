// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libbase/file.h"

int atomic_file_create_named(int directory, const char *temp_name)
{
	unlinkat(directory, temp_name, 0);
	return openat(directory, temp_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		      S_IRUSR | S_IWUSR);
}

bool atomic_file_publish_named(int directory, const char *temp_name, const char *name)
{
	if (renameat(directory, temp_name, directory, name) == 0)
		return true;

	int errnum = errno;
	unlinkat(directory, temp_name, 0);
	errno = errnum;
	return false;
}

static bool is_replaceable(const struct safe_path *target)
{
	struct fd_path path = file_fd_path(target->handle);
	struct statx entry;
	return statx(target->directory, target->name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &entry) ==
		       0 &&
	       S_ISREG(entry.stx_mode) && !(entry.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       target->status.st_nlink == 1 && !is_other_users(&target->status) &&
	       access(path.text, W_OK) == 0 &&
	       getxattr(path.text, "system.posix_acl_access", NULL, 0) < 0;
}

static bool copy_owner_and_mode(int fd, const struct stat *old)
{
	return fchown(fd, old->st_uid, old->st_gid) == 0 &&
	       fchmod(fd, old->st_mode & ACCESSPERMS) == 0;
}

int atomic_file_create_anonymous(const struct safe_path *target)
{
	bool exists = target->handle >= 0;
	if (exists && !is_replaceable(target))
		return -1;

	AUTO_CLOSE int fd =
		openat(target->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
	/* Publishing the file needs its link in /proc/self/fd. */
	if (fd < 0 || access(file_fd_path(fd).text, F_OK) < 0)
		return -1;
	return (exists ? copy_owner_and_mode(fd, &target->status) : chown_to_invoker(fd))
		       ? file_take(&fd)
		       : -1;
}

bool atomic_file_publish_anonymous(int fd, const struct safe_path *target)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return false;
	if (status.st_nlink || (target->handle >= 0 && !S_ISREG(target->status.st_mode))) {
		errno = EEXIST;
		return false;
	}

	/* linkat() cannot replace a file, so link under a unique name first, and rename that. */
	char temp_name[32];
	snprintf(temp_name, sizeof(temp_name), ".hotbin-%jx", (uintmax_t)status.st_ino);
	return linkat(AT_FDCWD, file_fd_path(fd).text, target->directory, temp_name,
		      AT_SYMLINK_FOLLOW) == 0 &&
	       atomic_file_publish_named(target->directory, temp_name, target->name);
}
