// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/open_in_root.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/broker.h"
#include "libbase/file.h"

enum {
	MAX_DEPTH = 128
};

/*
 * The directories walked so far. ".." pops this stack and is never looked up, so a directory that
 * is moved during the walk cannot lead out of the root.
 */
struct dir_stack {
	int root;
	int handles[MAX_DEPTH];
	size_t depth;
	size_t links;
	char rest[PATH_MAX];
};

static void dir_stack_clear(struct dir_stack *stack)
{
	while (stack->depth)
		file_close(&stack->handles[--stack->depth]);
}

static int dir_stack_top(const struct dir_stack *stack)
{
	return stack->depth ? stack->handles[stack->depth - 1] : stack->root;
}

static bool fail(int errnum)
{
	errno = errnum;
	return false;
}

/*
 * Prepends the link's target to the rest of the path. A magic link in /proc is also treated as
 * plain text, so it cannot jump out of the root.
 */
static bool splice_link(struct dir_stack *stack, int link, char **rest)
{
	char target[PATH_MAX];
	if (++stack->links > FILE_MAX_LINKS)
		return fail(ELOOP);
	if (!file_read_link(link, target))
		return false;

	size_t length = strlen(target);
	size_t room = sizeof(target) - length;
	if (*rest && (size_t)snprintf(target + length, room, "/%s", *rest) >= room)
		return fail(ENAMETOOLONG);
	if (*target == '/')
		dir_stack_clear(stack);
	*rest = memcpy(stack->rest, target, strlen(target) + 1);
	return true;
}

static bool take_step(struct dir_stack *stack, char **rest)
{
	const char *name = strsep(rest, "/");
	if (!*name || strcmp(name, ".") == 0)
		return true;
	if (strcmp(name, "..") == 0) {
		if (stack->depth)
			file_close(&stack->handles[--stack->depth]);
		return true;
	}

	struct stat status;
	AUTO_CLOSE int next = openat(dir_stack_top(stack), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (next < 0 || fstat(next, &status) < 0)
		return false;
	if (S_ISLNK(status.st_mode))
		return splice_link(stack, next, rest);
	if (*rest && !S_ISDIR(status.st_mode))
		return fail(ENOTDIR);
	if (stack->depth == MAX_DEPTH)
		return fail(ENAMETOOLONG);
	stack->handles[stack->depth++] = file_take(&next);
	return true;
}

int open_in_root_by_walking(int root, const char *path)
{
	CLEANUP(dir_stack_clear) struct dir_stack stack = { .root = root };
	if ((size_t)snprintf(stack.rest, sizeof(stack.rest), "%s", path) >= sizeof(stack.rest)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	for (char *rest = stack.rest; rest;) {
		if (!take_step(&stack, &rest))
			return -1;
	}
	return fcntl(dir_stack_top(&stack), F_DUPFD_CLOEXEC, 0);
}

static int open_with_own_rights(const char *root, const char *path)
{
	AUTO_CLOSE int top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (top < 0)
		return -1;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int handle = (int)syscall(__NR_openat2, top, path, &how, sizeof(how));

	/* EAGAIN: a rename or mount somewhere raced with the kernel's check of "..". */
	if (handle >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
		return handle;
	return open_in_root_by_walking(top, path);
}

int open_in_root(const char *root, const char *path)
{
	int handle = open_with_own_rights(root, path);
	if (handle < 0 && broker_can_retry())
		return broker_open((struct broker_request){ BROKER_OPEN, path, root, .fd = -1 });
	return handle;
}
