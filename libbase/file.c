// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "libbase/broker.h"

#define READ_STEP (64 * KIB)

void file_close(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(file_take(fd));
	errno = saved;
}

bool file_read_link(int handle, char text[PATH_MAX])
{
	ssize_t length = readlinkat(handle, "", text, PATH_MAX - 1);
	text[MAX(length, 0)] = '\0';
	return length >= 0;
}

struct fd_path file_fd_path(int fd)
{
	struct fd_path path;
	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int file_reopen(int handle, int flags)
{
	return open(file_fd_path(handle).text, flags | O_CLOEXEC);
}

int file_reopen_regular(int handle, struct stat *status)
{
	if (fstat(handle, status) < 0)
		return -1;
	if (!S_ISREG(status->st_mode)) {
		errno = S_ISDIR(status->st_mode) ? EISDIR : ENXIO;
		return -1;
	}

	/* O_NONBLOCK, or the file's owner could stall us with a lease. */
	int fd = file_reopen(handle, O_RDONLY | O_NONBLOCK);
	if (fd < 0 && broker_can_retry())
		return broker_open((struct broker_request){ BROKER_REOPEN, .fd = handle });
	return fd;
}

int file_open_regular(int at, const char *path, struct stat *status)
{
	AUTO_CLOSE int handle = openat(at, path, O_PATH | O_CLOEXEC);
	if (handle < 0 && at == AT_FDCWD && broker_can_retry()) {
		handle =
			broker_open((struct broker_request){ BROKER_OPEN, .name = path, .fd = -1 });
		return handle < 0 || fstat(handle, status) < 0 ? -1 : file_take(&handle);
	}
	if (handle < 0)
		return -1;

	int fd = file_reopen_regular(handle, status);
	if (fd < 0 && errno == ENOENT) /* /proc is not mounted */
		return openat(at, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd;
}

bool file_stat_regular(const char *path, struct stat *status)
{
	if (stat(path, status) == 0)
		return S_ISREG(status->st_mode);
	AUTO_CLOSE int fd = broker_can_retry() ? file_open_regular(AT_FDCWD, path, status) : -1;
	return fd >= 0;
}

/*
 * Unlike realpath(), this allocates nothing, and resolves a link in /proc/self/fd without the right
 * to search the file's directories. In the broker, such a link would name another file.
 */
static bool real_path_by_descriptor(const char *path, char resolved[PATH_MAX])
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	ssize_t length =
		handle < 0 ? -1 : readlink(file_fd_path(handle).text, resolved, PATH_MAX - 1);
	resolved[MAX(length, 0)] = '\0';
	return *resolved == '/';
}

bool file_real_path(const char *path, char resolved[PATH_MAX])
{
	if (real_path_by_descriptor(path, resolved))
		return true;

	/* /proc may not be mounted. */
	AUTO_FREE char *found = canonicalize_file_name(path);
	if (found && snprintf(resolved, PATH_MAX, "%s", found) < PATH_MAX)
		return true;
	if (found)
		errno = ENAMETOOLONG;
	if (!broker_can_retry())
		return false;

	struct broker_reply reply;
	struct error *err = broker_call(
		(struct broker_request){ BROKER_REAL_PATH, .name = path, .fd = -1 }, &reply);
	if (!err)
		return snprintf(resolved, PATH_MAX, "%s", reply.text) > 0;
	int errnum = err->errnum;
	error_destroy(err);
	errno = errnum;
	return false;
}

int is_not_dot_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

bool file_is_empty_directory(int directory)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(directory, ".", &entries, is_not_dot_entry, NULL);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	return count == 0;
}

ssize_t file_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));
		if (got < 0)
			return -1;
		if (got == 0)
			break;
		done += (size_t)got;
	}
	return (ssize_t)done;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
		if (put < 0)
			return false;
		done += (size_t)put;
	}
	return true;
}

bool file_copy(int to, int from, off_t limit)
{
	ssize_t sent = 1;
	for (off_t done = 0; sent > 0 && done < limit;)
		sent = sendfile(to, from, &done, (size_t)MIN(limit - done, INT_MAX));
	return sent >= 0;
}

bool file_is_same(int a, int b)
{
	struct stat first;
	struct stat second;
	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

bool file_is_at(int fd, int at, const char *path)
{
	struct stat held;
	struct stat named;
	return fstat(fd, &held) == 0 && fstatat(at, path, &named, 0) == 0 &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

struct error *file_read_whole(const char *path, size_t limit, struct buffer *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);

	for (buffer_clear(out); out->bytes.count <= limit;) {
		uint8_t *room = buffer_extend(out, READ_STEP);
		TRY_ALLOC(room);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, READ_STEP));
		out->bytes.count -= READ_STEP - (size_t)MAX(got, 0);
		if (got < 0)
			return error_errno(errno, "cannot read %s", path);
		if (got == 0)
			return NULL;
	}
	return error_new("%s is longer than the limit of %zu bytes", path, limit);
}

bool file_read_line(const char *path, char *line, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, line, size - 1));
	line[MAX(got, 0)] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return got >= 0;
}
