// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libbase/file.h"

struct proc_path {
	char text[32];
};

static struct proc_path path_of(int fd)
{
	struct proc_path path;
	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static bool is_replaceable(const struct safe_path *place)
{
	struct proc_path path = path_of(place->handle);
	struct statx entry;
	return statx(place->directory, place->name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &entry) == 0 &&
	       S_ISREG(entry.stx_mode) && !(entry.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       place->status.st_nlink == 1 && !is_other_users(&place->status) &&
	       access(path.text, W_OK) == 0 &&
	       getxattr(path.text, "system.posix_acl_access", NULL, 0) < 0;
}

static bool inherit(int fd, const struct stat *old)
{
	return fchown(fd, old->st_uid, old->st_gid) == 0 &&
	       fchmod(fd, old->st_mode & ACCESSPERMS) == 0;
}

int replacement_open(const struct safe_path *place)
{
	bool exists = place->handle >= 0;
	if (exists && !is_replaceable(place))
		return -1;

	AUTO_CLOSE int fd =
		openat(place->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
	/* Without /proc, it could never be given a name. */
	if (fd < 0 || access(path_of(fd).text, F_OK) < 0)
		return -1;
	return (exists ? inherit(fd, &place->status) : chown_to_invoker(fd)) ? file_take(&fd) : -1;
}

bool replacement_commit(int fd, const struct safe_path *place)
{
	/* A link replaces nothing, so the file goes by way of a name that no other can have. */
	struct stat status;
	char name[32];
	if (fstat(fd, &status) < 0)
		return false;
	snprintf(name, sizeof(name), ".hotbin-%jx", (uintmax_t)status.st_ino);
	if (linkat(AT_FDCWD, path_of(fd).text, place->directory, name, AT_SYMLINK_FOLLOW) < 0)
		return false;
	if (renameat(place->directory, name, place->directory, place->name) == 0)
		return true;

	int errnum = errno;
	unlinkat(place->directory, name, 0);
	errno = errnum;
	return false;
}
