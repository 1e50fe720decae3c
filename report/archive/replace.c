// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>

#include "libbase/buffer.h"
#include "libbase/file.h"
#include "libsession/directory.h"
#include "report/debug/archive_layout.h"

enum {
	MAX_OPEN_DIRECTORIES = 16
};

/* Finds what a pattern matches below the directory. Returns how many, or 0 after a failure. */
static size_t find(int directory, const char *pattern, glob_t *found)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%s", file_fd_path(directory).text, pattern);
	return glob(path, 0, NULL, found) == 0 ? found->gl_pathc : 0;
}

bool archive_is_in(int directory)
{
	CLEANUP(globfree) glob_t images = { 0 };
	CLEANUP(globfree) glob_t binaries = { 0 };
	CLEANUP(globfree) glob_t sessions = { 0 };

	size_t count = find(directory, ARCHIVE_IMAGES "/*", &images);
	if (!count || find(directory, ARCHIVE_IMAGES "/*/" ARCHIVE_BINARY "*", &binaries) != count)
		return false;

	count = find(directory, ARCHIVE_SESSIONS "/*", &sessions);
	for (size_t i = 0; i < count; i++) {
		struct stat status;
		AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, sessions.gl_pathv[i], &status);
		if (fd < 0 || !is_session_file(fd))
			return false;
	}
	return count > 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

struct error *archive_clear(int directory, const char *path)
{
	static const char *const parts[] = ARCHIVE_PARTS;

	for (size_t i = 0; i < ARRAY_COUNT(parts); i++) {
		char part[PATH_MAX];
		snprintf(part, sizeof(part), "%s/%s", file_fd_path(directory).text, parts[i]);
		if (nftw(part, remove_entry, MAX_OPEN_DIRECTORIES,
			 FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0 &&
		    errno != ENOENT)
			return error_errno(errno, "cannot remove %s/%s", path, parts[i]);
	}
	return NULL;
}
