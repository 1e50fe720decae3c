// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "libbase/file.h"

enum {
	MAX_DEPTH = 8,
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

struct error *scratch_create(struct scratch *scratch, int parent, mode_t mode)
{
	uint64_t secret;
	if (getrandom(&secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno(errno, "cannot choose a name for a directory");
	snprintf(scratch->name, sizeof(scratch->name), "hotbin-jit-%016" PRIx64, secret);

	AUTO_CLOSE int held = fcntl(parent, F_DUPFD_CLOEXEC, 0);
	if (held < 0 || mkdirat(held, scratch->name, S_IRWXU) < 0)
		return error_errno(errno, "cannot make a temporary directory");

	AUTO_CLOSE int fd = openat(held, scratch->name, OPEN_DIRECTORY);
	struct error *err = fd < 0 ? error_errno(errno, "cannot open a new temporary directory")
				   : set_mode_if_owned(fd, mode);
	if (err) {
		unlinkat(held, scratch->name, AT_REMOVEDIR);
		return err;
	}
	scratch->parent = file_take(&held);
	scratch->fd = file_take(&fd);
	return NULL;
}

void directory_for_each(int directory,
			void (*visit)(int directory, const char *name, void *context),
			void *context)
{
	AUTO_CLOSE int fd = openat(directory, ".", OPEN_DIRECTORY);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing)
		return;

	file_take(&fd);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			visit(directory, entry->d_name, context);
	}
	closedir(listing);
}

static void remove_entry(int directory, const char *name, void *context)
{
	unsigned depth = *(unsigned *)context + 1;
	if (unlinkat(directory, name, 0) == 0 || depth > MAX_DEPTH)
		return;

	AUTO_CLOSE int inner = openat(directory, name, OPEN_DIRECTORY);
	directory_for_each(inner, remove_entry, &depth);
	unlinkat(directory, name, AT_REMOVEDIR);
}

void scratch_remove(struct scratch *scratch)
{
	if (scratch->fd < 0)
		return;
	directory_for_each(scratch->fd, remove_entry, &(unsigned){ 0 });
	unlinkat(scratch->parent, scratch->name, AT_REMOVEDIR);
	scratch_close(scratch);
}

void scratch_close(struct scratch *scratch)
{
	file_close(&scratch->fd);
	file_close(&scratch->parent);
}
