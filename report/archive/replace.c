// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libbase/buffer.h"
#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "libbase/text.h"
#include "libbase/tree_walk.h"
#include "libsession/directory.h"
#include "report/debug/archive_layout.h"

static const char *const parts[] = ARCHIVE_PARTS;

/* Finds what a pattern matches below the directory. Where that cannot be read, it finds nothing. */
static struct error *find(int directory, const char *pattern, glob_t *found)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/%s", file_fd_path(directory).text, pattern);
	int status = glob(path, GLOB_ERR, NULL, found);
	TRY_ALLOC(status != GLOB_NOSPACE && (status != GLOB_ABORTED || errno != ENOMEM));
	return NULL;
}

struct error *archive_detect(int directory, bool *is_archive)
{
	CLEANUP(globfree) glob_t images = { 0 };
	CLEANUP(globfree) glob_t binaries = { 0 };
	CLEANUP(globfree) glob_t sessions = { 0 };

	TRY(find(directory, ARCHIVE_IMAGES "/*", &images));
	TRY(find(directory, ARCHIVE_IMAGES "/*/" ARCHIVE_BINARY "*", &binaries));
	TRY(find(directory, ARCHIVE_SESSIONS "/*", &sessions));
	*is_archive = images.gl_pathc && binaries.gl_pathc == images.gl_pathc && sessions.gl_pathc;
	for (size_t i = 0; *is_archive && i < sessions.gl_pathc; i++) {
		struct stat status;
		AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, sessions.gl_pathv[i], &status);
		*is_archive = fd >= 0 && is_session_file(fd);
	}
	return NULL;
}

static bool lies_in(const char *name, const char *top)
{
	return strcspn(name, "/") == strlen(top) && text_starts_with(name, top);
}

bool archive_is_reserved(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++) {
		if (lies_in(name, parts[i]))
			return true;
	}
	return lies_in(name, ARCHIVE_STAGING);
}

static int open_staging(int directory)
{
	return openat(directory, ARCHIVE_STAGING, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static struct error *remove_staging(int directory, const char *path)
{
	AUTO_CLOSE int staging = open_staging(directory);
	if (staging >= 0)
		TRY(error_context(tree_remove_content(staging, TREE_WALK_ANY_DEPTH),
				  "cannot empty %s/" ARCHIVE_STAGING, path));
	if (unlinkat(directory, ARCHIVE_STAGING, staging >= 0 ? AT_REMOVEDIR : 0) < 0 &&
	    errno != ENOENT)
		return error_errno(errno, "cannot remove %s/" ARCHIVE_STAGING, path);
	return NULL;
}

struct error *archive_begin_replacing(int directory, const char *path)
{
	TRY(remove_staging(directory, path));
	AUTO_CLOSE int staging = safe_path_open_parent(directory, ARCHIVE_STAGING "/part", S_IRWXU);
	return staging < 0 ? error_errno(errno, "cannot make %s/" ARCHIVE_STAGING, path) : NULL;
}

bool archive_is_being_replaced(int directory)
{
	return faccessat(directory, ARCHIVE_STAGING, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

struct old_name {
	char text[NAME_MAX];
};

static struct old_name old_name(const char *part)
{
	struct old_name name;
	snprintf(name.text, sizeof(name.text), "old-%s", part);
	return name;
}

/* An archive need not have every part. */
static bool move_part(int from, const char *name, int to, const char *new_name)
{
	return renameat(from, name, to, new_name) == 0 || errno == ENOENT;
}

/* Moves all of the old parts into the staging directory, or none. */
static struct error *move_old_parts(int directory, int staging, const char *path)
{
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++) {
		if (move_part(directory, parts[i], staging, old_name(parts[i]).text))
			continue;
		struct error *err = error_errno(errno, "cannot replace %s/%s", path, parts[i]);
		while (i--)
			move_part(staging, old_name(parts[i]).text, directory, parts[i]);
		return err;
	}
	return NULL;
}

struct error *archive_finish_replacing(int directory, const char *path)
{
	AUTO_CLOSE int staging = open_staging(directory);
	if (staging < 0)
		return error_errno(errno, "cannot open %s/" ARCHIVE_STAGING, path);
	TRY(move_old_parts(directory, staging, path));

	/*
	 * The sessions arrive last. Until then the directory does not pass for an archive, so after
	 * an interruption a later run refuses it, and does not remove the parts in staging.
	 */
	for (size_t i = ARRAY_COUNT(parts); i--;) {
		if (!move_part(staging, parts[i], directory, parts[i]))
			return error_hint(
				error_errno(errno, "cannot replace %s/%s", path, parts[i]),
				"the old archive's parts are in %s/" ARCHIVE_STAGING, path);
	}
	return error_context(remove_staging(directory, path), "the new archive is whole");
}
