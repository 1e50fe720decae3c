// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "libbase/text.h"

/* An archive is private, as sessions are. */
#define DIRECTORY_MODE S_IRWXU

struct error *store_open(struct store *store, const char *path)
{
	store->path = path;
	TRY(error_context(safe_path_open_directory(path, DIRECTORY_MODE, &store->directory),
			  "cannot make the archive %s", path));
	struct stat status;
	if (fstat(store->directory, &status) < 0)
		return error_errno(errno, "cannot make the archive %s", path);
	if (is_other_users(&status))
		return error_hint(error_new("root will not write in %s, which is user %u's", path,
					    status.st_uid),
				  "name a new directory");
	if (!file_is_empty_directory(store->directory))
		return error_hint(error_new("%s is not empty", path),
				  "name a new or empty directory");
	return NULL;
}

void store_deinit(struct store *store)
{
	file_close(&store->directory);
	string_pool_deinit(&store->names);
}

/* The time is a part of a large file's identity, and tells whether a source is newer. */
static bool copy(struct store *store, int from, const char *name)
{
	struct stat status;
	AUTO_CLOSE int parent = safe_path_open_parent(store->directory, name, DIRECTORY_MODE);
	AUTO_CLOSE int to = parent < 0 ? -1 : safe_path_create_new(parent, text_base_name(name));
	if (to < 0 || fstat(from, &status) < 0)
		return false;

	if (!file_copy(to, from, status.st_size))
		return false;
	store->bytes += (uint64_t)status.st_size;
	const struct timespec times[] = { status.st_atim, status.st_mtim };
	return futimens(to, times) == 0 && close(file_take(&to)) == 0;
}

static struct error *list(int fd)
{
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_printf(&text, "/proc/self/fd/%d", fd);
	AUTO_FREE char *path = realpath(buffer_text(&text), NULL);
	if (!path)
		return error_errno(errno, "cannot find the path of an open file");
	buffer_clear(&text);
	text_escape(&text, path);
	puts(buffer_text(&text));
	return buffer_check(&text);
}

struct error *store_add(struct store *store, int fd, const char *name)
{
	if (!safe_path_is_beneath(name))
		return error_new("'%s' cannot be a name in an archive", name);
	uint32_t first_new = string_pool_count(&store->names);
	string_id id;
	TRY(string_pool_add(&store->names, name, &id));
	if (id < first_new)
		return NULL;
	if (store->directory < 0)
		return list(fd);
	if (copy(store, fd, name))
		return NULL;
	return error_hint(error_errno(errno, "cannot write %s/%s", store->path, name),
			  "the archive is incomplete: remove it before trying again");
}
