// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"

#define HANDLE_FLAGS (O_PATH | O_CLOEXEC)
#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)

void safe_path_deinit(struct safe_path *resolved)
{
	file_close(&resolved->handle);
	file_close(&resolved->directory);
}

static bool is_in_procfs(int handle)
{
	struct statfs system;
	return fstatfs(handle, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static struct error *unreachable(const char *path, int errnum)
{
	return error_errno(errnum, "cannot reach %s", path);
}

/* Looks up one component in the directory reached so far, without following a link. */
static struct error *descend(struct safe_path *resolved, const char *name, size_t length)
{
	if (resolved->handle < 0)
		return unreachable(resolved->name, ENOENT);
	if (length > NAME_MAX)
		return unreachable(name, ENAMETOOLONG);
	file_close(&resolved->directory);
	resolved->directory = file_take(&resolved->handle);
	snprintf(resolved->name, sizeof(resolved->name), "%.*s", (int)length, name);

	resolved->handle = openat(resolved->directory, resolved->name, HANDLE_FLAGS | O_NOFOLLOW);
	if (resolved->handle < 0 ? errno != ENOENT : fstat(resolved->handle, &resolved->status) < 0)
		return unreachable(resolved->name, errno);
	return NULL;
}

static struct error *start_at(struct safe_path *resolved, int at, const char *name)
{
	file_close(&resolved->handle);
	resolved->handle = openat(at, name, HANDLE_FLAGS);
	if (resolved->handle < 0 || fstat(resolved->handle, &resolved->status) < 0)
		return unreachable(name, errno);
	return NULL;
}

static struct error *walk(struct safe_path *resolved, int at, const char *path, size_t *links);

/* NOLINTNEXTLINE(misc-no-recursion): FILE_MAX_LINKS bounds it. */
static struct error *follow(struct safe_path *resolved, size_t *links)
{
	/* Users cannot create links in /proc, and its links to pipes hold no path. */
	if (geteuid() != 0 || is_in_procfs(resolved->handle))
		return start_at(resolved, resolved->directory, resolved->name);

	char text[PATH_MAX];
	if (++*links > FILE_MAX_LINKS)
		return unreachable(resolved->name, ELOOP);
	if (!file_read_link(resolved->handle, text))
		return unreachable(resolved->name, errno);

	AUTO_SAFE_PATH struct safe_path target = SAFE_PATH_NONE;
	TRY(walk(&target, resolved->directory, text, links));
	uid_t link_owner = resolved->status.st_uid;
	if (link_owner != 0 && (target.handle < 0 || target.status.st_uid != link_owner))
		return error_new("%s is a symbolic link of user %u, and leads to %s, which is not "
				 "that user's",
				 resolved->name, link_owner, text);
	safe_path_deinit(resolved);
	*resolved = target;
	target = SAFE_PATH_NONE;
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *walk(struct safe_path *resolved, int at, const char *path, size_t *links)
{
	TRY(start_at(resolved, at, *path == '/' ? "/" : "."));
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		TRY(descend(resolved, path, length));
		if (resolved->handle >= 0 && S_ISLNK(resolved->status.st_mode))
			TRY(follow(resolved, links));
		path += length;
	}
	return NULL;
}

struct error *safe_path_resolve(struct safe_path *resolved, const char *path)
{
	size_t links = 0;
	return *path ? walk(resolved, AT_FDCWD, path, &links) : unreachable("''", ENOENT);
}

static bool read_id(const char *variable, uint64_t *id)
{
	const char *text = secure_getenv(variable);
	return text && text_to_u64(text, 10, id) && *id < UINT32_MAX;
}

struct credentials invoking_user(void)
{
	uint64_t user;
	uint64_t group;
	if (geteuid() == 0 && read_id("SUDO_UID", &user) && read_id("SUDO_GID", &group))
		return (struct credentials){ (uid_t)user, (gid_t)group };
	return (struct credentials){ geteuid(), getegid() };
}

bool is_other_users(const struct stat *status)
{
	return geteuid() == 0 && status->st_uid != 0 && status->st_uid != invoking_user().uid;
}

bool chown_to_invoker(int fd)
{
	/* EINVAL: this user namespace has no such user. */
	struct credentials owner = invoking_user();
	return owner.uid == geteuid() || fchown(fd, owner.uid, owner.gid) == 0 || errno == EPERM ||
	       errno == EINVAL || errno == EOPNOTSUPP;
}

static struct error *check_existing(const struct safe_path *resolved)
{
	const struct stat *status = &resolved->status;

	/* A file under /proc/PID/fd, such as /dev/stdout, was already opened on purpose. */
	if (S_ISDIR(status->st_mode) || is_in_procfs(resolved->directory))
		return NULL;
	/*
	 * Only root can create devices, though in a user namespace they may appear to have another
	 * owner.
	 */
	if (!S_ISCHR(status->st_mode) && is_other_users(status))
		return error_new("it belongs to user %u", status->st_uid);
	if (status->st_nlink > 1 && status->st_uid == 0)
		return error_new("it has other hard links, so another user may have put it there");
	return NULL;
}

/* Opening a FIFO blocks until it has a reader, so wait only for one that is root's. */
static int open_existing(const struct safe_path *resolved)
{
	int flags = WRITE_FLAGS | (resolved->status.st_uid == 0 ? 0 : O_NONBLOCK);
	AUTO_CLOSE int fd = file_reopen(resolved->handle, flags);
	return fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? -1 : file_take(&fd);
}

static struct error *open_as_root(const char *path, int *fd)
{
	AUTO_SAFE_PATH struct safe_path resolved = SAFE_PATH_NONE;
	TRY(safe_path_resolve(&resolved, path));
	if (resolved.handle >= 0) {
		TRY(check_existing(&resolved));
		*fd = open_existing(&resolved);
	} else {
		*fd = safe_path_create_new(resolved.directory, resolved.name);
	}
	return *fd < 0 ? unreachable(path, errno) : NULL;
}

struct error *safe_path_open_file(const char *path, int *fd)
{
	if (geteuid() != 0) {
		*fd = open(path, WRITE_FLAGS | O_CREAT, DEFFILEMODE);
		return *fd < 0 ? error_errno(errno, "cannot write %s", path) : NULL;
	}

	struct error *err = open_as_root(path, fd);
	if (!err || !err->errnum)
		return error_hint(error_context(err, "root will not write %s", path),
				  "remove it, or name another file");
	int errnum = err->errnum;
	error_destroy(err);
	return error_errno(errnum, "cannot write %s", path);
}

struct error *safe_path_truncate_file(const char *path, int fd)
{
	/* EINVAL: it is not a regular file. */
	if (ftruncate(fd, 0) < 0 && errno != EINVAL)
		return error_errno(errno, "cannot write %s", path);
	return NULL;
}

struct error *safe_path_create_file(const char *path, int *fd)
{
	TRY(safe_path_open_file(path, fd));
	struct error *err = safe_path_truncate_file(path, *fd);
	if (err)
		file_close(fd);
	return err;
}

/* Opens the directory `name` without following a link, and creates it if it is missing. */
static int open_subdirectory(int at, const char *name, mode_t mode)
{
	bool is_new = mkdirat(at, name, mode) == 0;
	if (!is_new && errno != EEXIST)
		return -1;
	AUTO_CLOSE int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 || (is_new && !chown_to_invoker(fd)) ? -1 : file_take(&fd);
}

struct error *safe_path_open_directory(const char *path, mode_t mode, int *fd)
{
	AUTO_SAFE_PATH struct safe_path resolved = SAFE_PATH_NONE;
	TRY(safe_path_resolve(&resolved, path));
	*fd = resolved.handle < 0 ? open_subdirectory(resolved.directory, resolved.name, mode)
				  : openat(resolved.handle, ".", HANDLE_FLAGS | O_DIRECTORY);
	return *fd < 0 ? error_errno(errno, "cannot make the directory %s", path) : NULL;
}

bool safe_path_is_beneath(const char *path)
{
	do {
		size_t length = strcspn(path, "/");
		if (!length || length > NAME_MAX || (length == 2 && text_starts_with(path, "..")))
			return false;
		path += length;
	} while (*path++);
	return true;
}

int safe_path_open_parent(int top, const char *path, mode_t mode)
{
	if (!safe_path_is_beneath(path)) {
		errno = EINVAL;
		return -1;
	}

	int directory = openat(top, ".", HANDLE_FLAGS);
	for (const char *end; directory >= 0 && (end = strchr(path, '/')); path = end + 1) {
		char name[NAME_MAX + 1];
		snprintf(name, sizeof(name), "%.*s", (int)(end - path), path);
		AUTO_CLOSE int parent = directory;
		directory = open_subdirectory(parent, name, mode);
	}
	return directory;
}

int safe_path_create_new(int directory, const char *name)
{
	AUTO_CLOSE int fd = openat(directory, name, WRITE_FLAGS | O_CREAT | O_EXCL, DEFFILEMODE);
	return fd < 0 || !chown_to_invoker(fd) ? -1 : file_take(&fd);
}
