// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/open_in_root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

#include "libbase/file.h"

enum {
	MAX_DEPTH = 128
};

/* ".." steps back along the trail, so moving a directory away meanwhile opens no way out. */
struct trail {
	int root;
	int handles[MAX_DEPTH];
	size_t depth;
	size_t links;
	char rest[PATH_MAX];
};

static void trail_rewind(struct trail *trail)
{
	while (trail->depth)
		file_close(&trail->handles[--trail->depth]);
}

static int trail_end(const struct trail *trail)
{
	return trail->depth ? trail->handles[trail->depth - 1] : trail->root;
}

static bool fail(int errnum)
{
	errno = errnum;
	return false;
}

/* Puts the link's text before what is left of the path. A magic link is mere text too. */
static bool splice_link(struct trail *trail, int link, char **rest)
{
	char target[PATH_MAX];
	if (++trail->links > FILE_MAX_LINKS)
		return fail(ELOOP);
	if (!file_read_link(link, target))
		return false;

	size_t length = strlen(target);
	size_t room = sizeof(target) - length;
	if (*rest && (size_t)snprintf(target + length, room, "/%s", *rest) >= room)
		return fail(ENAMETOOLONG);
	if (*target == '/')
		trail_rewind(trail);
	*rest = memcpy(trail->rest, target, strlen(target) + 1);
	return true;
}

static bool take_step(struct trail *trail, char **rest)
{
	const char *name = strsep(rest, "/");
	if (!*name || strcmp(name, ".") == 0)
		return true;
	if (strcmp(name, "..") == 0) {
		if (trail->depth)
			file_close(&trail->handles[--trail->depth]);
		return true;
	}

	struct stat status;
	AUTO_CLOSE int next = openat(trail_end(trail), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (next < 0 || fstat(next, &status) < 0)
		return false;
	if (S_ISLNK(status.st_mode))
		return splice_link(trail, next, rest);
	if (*rest && !S_ISDIR(status.st_mode))
		return fail(ENOTDIR);
	if (trail->depth == MAX_DEPTH)
		return fail(ENAMETOOLONG);
	trail->handles[trail->depth++] = file_take(&next);
	return true;
}

int process_root_walk(int root, const char *path)
{
	CLEANUP(trail_rewind) struct trail trail = { .root = root };
	if ((size_t)snprintf(trail.rest, sizeof(trail.rest), "%s", path) >= sizeof(trail.rest)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	for (char *rest = trail.rest; rest;) {
		if (!take_step(&trail, &rest))
			return -1;
	}
	return fcntl(trail_end(&trail), F_DUPFD_CLOEXEC, 0);
}

int open_in_root(const char *root, const char *path)
{
	AUTO_CLOSE int top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return -1;
#if defined(RESOLVE_IN_ROOT) && defined(SYS_openat2)
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int handle = (int)syscall(SYS_openat2, top, path, &how, sizeof(how));

	/* EAGAIN: a rename or mount somewhere kept the kernel from vouching for "..". */
	if (handle >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
		return handle;
#endif
	return process_root_walk(top, path);
}
