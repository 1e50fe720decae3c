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

void safe_path_deinit(struct safe_path *place)
{
	file_close(&place->handle);
	file_close(&place->directory);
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

/* Makes `name` in what was reached so far the place's name, and looks it up without following. */
static struct error *descend(struct safe_path *place, const char *name, size_t length)
{
	if (place->handle < 0)
		return unreachable(place->name, ENOENT);
	if (length > NAME_MAX)
		return unreachable(name, ENAMETOOLONG);
	file_close(&place->directory);
	place->directory = file_take(&place->handle);
	snprintf(place->name, sizeof(place->name), "%.*s", (int)length, name);

	place->handle = openat(place->directory, place->name, HANDLE_FLAGS | O_NOFOLLOW);
	if (place->handle < 0 ? errno != ENOENT : fstat(place->handle, &place->status) < 0)
		return unreachable(place->name, errno);
	return NULL;
}

static struct error *start_at(struct safe_path *place, int at, const char *name)
{
	file_close(&place->handle);
	place->handle = openat(at, name, HANDLE_FLAGS);
	if (place->handle < 0 || fstat(place->handle, &place->status) < 0)
		return unreachable(name, errno);
	return NULL;
}

static struct error *walk(struct safe_path *place, int at, const char *path, size_t *links);

/* NOLINTNEXTLINE(misc-no-recursion): FILE_MAX_LINKS bounds it. */
static struct error *follow(struct safe_path *place, size_t *links)
{
	/* Nobody plants a link in /proc, and those for pipes are not paths. */
	if (geteuid() != 0 || is_in_procfs(place->handle))
		return start_at(place, place->directory, place->name);

	char text[PATH_MAX];
	if (++*links > FILE_MAX_LINKS)
		return unreachable(place->name, ELOOP);
	if (!file_read_link(place->handle, text))
		return unreachable(place->name, errno);

	AUTO_SAFE_PATH struct safe_path target = SAFE_PATH_NONE;
	TRY(walk(&target, place->directory, text, links));
	uid_t planter = place->status.st_uid;
	if (planter != 0 && (target.handle < 0 || target.status.st_uid != planter))
		return error_new("%s is a symbolic link of user %u, and leads to %s, which is not "
				 "that user's",
				 place->name, planter, text);
	safe_path_deinit(place);
	*place = target;
	target = SAFE_PATH_NONE;
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *walk(struct safe_path *place, int at, const char *path, size_t *links)
{
	TRY(start_at(place, at, *path == '/' ? "/" : "."));
	while (*(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		TRY(descend(place, path, length));
		if (place->handle >= 0 && S_ISLNK(place->status.st_mode))
			TRY(follow(place, links));
		path += length;
	}
	return NULL;
}

struct error *safe_path_resolve(struct safe_path *place, const char *path)
{
	size_t links = 0;
	return *path ? walk(place, AT_FDCWD, path, &links) : unreachable("''", ENOENT);
}

static bool read_id(const char *variable, uint64_t *id)
{
	const char *text = secure_getenv(variable);
	return text && text_to_u64(text, 10, id) && *id < UINT32_MAX;
}

struct owner invoking_user(void)
{
	uint64_t user;
	uint64_t group;
	if (geteuid() == 0 && read_id("SUDO_UID", &user) && read_id("SUDO_GID", &group))
		return (struct owner){ (uid_t)user, (gid_t)group };
	return (struct owner){ geteuid(), getegid() };
}

bool is_other_users(const struct stat *status)
{
	return geteuid() == 0 && status->st_uid != 0 && status->st_uid != invoking_user().user;
}

bool chown_to_invoker(int fd)
{
	/* EINVAL: this user namespace has no such user. */
	struct owner owner = invoking_user();
	return owner.user == geteuid() || fchown(fd, owner.user, owner.group) == 0 ||
	       errno == EPERM || errno == EINVAL || errno == EOPNOTSUPP;
}

static struct error *check_existing(const struct safe_path *place)
{
	const struct stat *status = &place->status;

	/* What lies under /proc/PID/fd was opened on purpose, as for /dev/stdout. */
	if (S_ISDIR(status->st_mode) || is_in_procfs(place->directory))
		return NULL;
	/* Only root makes devices, though they may seem another's in a user namespace. */
	if (!S_ISCHR(status->st_mode) && is_other_users(status))
		return error_new("it belongs to user %u", status->st_uid);
	if (status->st_nlink > 1 && status->st_uid == 0)
		return error_new("it has other hard links, so another user may have put it there");
	return NULL;
}

/* Only a FIFO of our own is worth waiting for. */
static int open_existing(const struct safe_path *place)
{
	int flags = WRITE_FLAGS | (place->status.st_uid == 0 ? 0 : O_NONBLOCK);
	AUTO_CLOSE int fd = file_reopen(place->handle, flags);
	return fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? -1 : file_take(&fd);
}

static struct error *open_as_root(const char *path, int *fd)
{
	AUTO_SAFE_PATH struct safe_path place = SAFE_PATH_NONE;
	TRY(safe_path_resolve(&place, path));
	if (place.handle >= 0) {
		TRY(check_existing(&place));
		*fd = open_existing(&place);
	} else {
		*fd = openat(place.directory, place.name, WRITE_FLAGS | O_CREAT | O_EXCL,
			     DEFFILEMODE);
		if (*fd >= 0 && !chown_to_invoker(*fd))
			file_close(fd);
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
