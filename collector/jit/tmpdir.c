// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/tmpdir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/tree_walk.h"

enum {
	MAX_DEPTH = 9,
	OPEN_DIRECTORY = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

static struct error *set_mode_if_owned(int directory, mode_t mode)
{
	struct stat status;

	if (fstat(directory, &status) < 0)
		return error_errno(errno, "cannot examine a new temporary directory");
	if (status.st_uid != geteuid())
		return error_new("a new temporary directory belongs to user %u", status.st_uid);
	if (fchmod(directory, mode) < 0)
		return error_errno(errno, "cannot set the mode of a temporary directory");
	return NULL;
}

struct error *tmpdir_create(struct tmpdir *tmpdir, int parent, mode_t mode)
{
	uint64_t secret;
	if (getrandom(&secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno(errno, "cannot choose a name for a directory");
	snprintf(tmpdir->name, sizeof(tmpdir->name), "hotbin-jit-%016" PRIx64, secret);

	AUTO_CLOSE int held = fcntl(parent, F_DUPFD_CLOEXEC, 0);
	if (held < 0 || mkdirat(held, tmpdir->name, S_IRWXU) < 0)
		return error_errno(errno, "cannot make a temporary directory");

	AUTO_CLOSE int fd = openat(held, tmpdir->name, OPEN_DIRECTORY);
	struct error *err = fd < 0 ? error_errno(errno, "cannot open a new temporary directory")
				   : set_mode_if_owned(fd, mode);
	if (err) {
		unlinkat(held, tmpdir->name, AT_REMOVEDIR);
		return err;
	}
	tmpdir->parent = file_take(&held);
	tmpdir->fd = file_take(&fd);
	return NULL;
}

void tmpdir_remove(struct tmpdir *tmpdir)
{
	if (tmpdir->fd < 0)
		return;
	error_destroy(tree_remove_content(tmpdir->fd, MAX_DEPTH));
	unlinkat(tmpdir->parent, tmpdir->name, AT_REMOVEDIR);
	tmpdir_close(tmpdir);
}

void tmpdir_close(struct tmpdir *tmpdir)
{
	file_close(&tmpdir->fd);
	file_close(&tmpdir->parent);
}

bool path_is_public(const char *path)
{
	char rest[PATH_MAX];
	struct stat status;

	if (!realpath(path, rest))
		return false;
	for (char *slash; (slash = strrchr(rest, '/')); *slash = '\0') {
		if (stat(rest, &status) < 0 ||
		    !(status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH)))
			return false;
	}
	return true;
}

bool path_fits_options(const char *path)
{
	return !strpbrk(path, "\"=,");
}

bool path_suits_command(const char *path)
{
	return path_fits_options(path) && (geteuid() != 0 || path_is_public(path));
}
