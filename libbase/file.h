// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * File access that handles short reads and writes, and never opens a FIFO or device by mistake. The
 * functions for regular files, and file_real_path(), ask the broker (broker.h) if there is one and
 * permission is denied.
 */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "libbase/buffer.h"

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void file_close(int *fd);

#define AUTO_CLOSE CLEANUP(file_close)

/* Moves a descriptor out of a variable, so that its cleanup has nothing to do. */
static inline int file_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/* How many symbolic links one path may pass through, as in the kernel. */
#define FILE_MAX_LINKS 40

/* Reads the symbolic link behind `handle`, an O_PATH descriptor. Sets errno on failure. */
MUST_CHECK bool file_read_link(int handle, char text[PATH_MAX]);

/* The link in /proc/self/fd that leads to an open file. */
struct fd_path {
	char text[32];
};

struct fd_path file_fd_path(int fd);

/* Opens the file that `handle` refers to, even if it was renamed or deleted. Needs /proc. */
int file_reopen(int handle, int flags);

/*
 * Opens for reading the file that `handle`, an O_PATH descriptor, refers to, if it is a regular
 * file. A FIFO or device is never opened, since opening one can block or have side effects. Returns
 * -1 and sets errno on failure.
 */
int file_reopen_regular(int handle, struct stat *status);

/* The same for `path`, relative to the directory `at`. */
int file_open_regular(int at, const char *path, struct stat *status);

/* Whether `path` leads to a regular file. If so, fills `status`. */
bool file_stat_regular(const char *path, struct stat *status);

/* Like realpath(). Sets errno on failure. */
MUST_CHECK bool file_real_path(const char *path, char resolved[PATH_MAX]);

/* A filter for scandir(): whether an entry is neither "." nor "..". */
int is_not_dot_entry(const struct dirent *entry);

/* False also if `directory` cannot be listed. */
bool file_is_empty_directory(int directory);

/* Reads until `size` bytes or the end of the file. Returns how many, or -1 and sets errno. */
ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset);

/* Returns false and sets errno unless all was written. */
MUST_CHECK bool file_write_all(int fd, const void *bytes, size_t size);

/* Writes the start of the regular file `from` to `to`, up to `limit` bytes. Sets errno. */
MUST_CHECK bool file_copy(int to, int from, off_t limit);

/* Whether `path`, relative to the directory `at`, leads to the file that is open as `fd`. */
bool file_is_at(int fd, int at, const char *path);

/* Whether two descriptors are of one file. It is false if either is not open. */
bool file_is_same(int a, int b);

/* Reads a whole file into `out`, replacing its content. Works for /proc files, whose size is 0. */
MUST_CHECK struct error *file_read_whole(const char *path, size_t limit, struct buffer *out);

/* Reads the first line of a small file into `line`, without its newline. */
MUST_CHECK bool file_read_line(const char *path, char *line, size_t size);
