// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * libdw finds and opens .dwo files by itself, with realpath() and open(), and has no way to be
 * given a descriptor. These definitions take the place of the C library's in this program, so that
 * libdw too asks the broker for what only root can read. Otherwise they behave as usual.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#include "libbase/broker.h"
#include "libbase/file.h"

/* The labels avoid the C library's inline wrappers, and its renaming for large files. */
#define REPLACES(name) __asm__(name) __attribute__((used, visibility("default")))

int open_with_broker(const char *path, int flags, ...) REPLACES("open");
int open64_with_broker(const char *path, int flags, ...) REPLACES("open64")
	__attribute__((alias("open")));
char *realpath_with_broker(const char *path, char *resolved) REPLACES("realpath");

int open_with_broker(const char *path, int flags, ...)
{
	va_list args;
	va_start(args, flags);
	bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	mode_t mode = has_mode ? va_arg(args, mode_t) : 0;
	va_end(args);

	int fd = openat(AT_FDCWD, path, flags | O_LARGEFILE, mode);
	if (fd >= 0 || (flags & ~O_CLOEXEC) != O_RDONLY || !broker_can_retry())
		return fd;
	return broker_open((struct broker_request){ BROKER_OPEN, .name = path, .fd = -1 });
}

char *realpath_with_broker(const char *path, char *resolved)
{
	char text[PATH_MAX];
	if (!file_real_path(path, resolved ? resolved : text))
		return NULL;
	return resolved ? resolved : strdup(text);
}
