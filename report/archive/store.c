// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "libbase/text.h"

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* Opens the directory `name`, never through a link. What it creates is private, as sessions are. */
static int enter(int at, const char *name)
{
	bool is_new = mkdirat(at, name, S_IRWXU) == 0;
	if (!is_new && errno != EEXIST)
		return -1;
	AUTO_CLOSE int fd = openat(at, name, DIRECTORY_FLAGS | O_NOFOLLOW);
	return fd < 0 || (is_new && !chown_to_invoker(fd)) ? -1 : file_take(&fd);
}

struct error *store_open(struct store *store, const char *path)
{
	AUTO_SAFE_PATH struct safe_path place = SAFE_PATH_NONE;
	TRY(error_context(safe_path_resolve(&place, path), "cannot make the archive %s", path));
	store->path = path;
	store->directory = place.handle < 0 ? enter(place.directory, place.name)
					    : openat(place.handle, ".", DIRECTORY_FLAGS);
	struct stat status;
	if (store->directory < 0 || fstat(store->directory, &status) < 0)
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

bool store_allows(const char *name)
{
	do {
		size_t length = strcspn(name, "/");
		if (!length || length > NAME_MAX || (length == 2 && text_starts_with(name, "..")))
			return false;
		name += length;
	} while (*name++);
	return true;
}

static int create(const struct store *store, const char *name)
{
	AUTO_CLOSE int at = enter(store->directory, ".");
	for (const char *end; at >= 0 && (end = strchr(name, '/')); name = end + 1) {
		char part[NAME_MAX + 1];
		snprintf(part, sizeof(part), "%.*s", (int)(end - name), name);
		AUTO_CLOSE int parent = file_take(&at);
		at = enter(parent, part);
	}
	return at < 0 ? -1 : openat(at, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

/* The time is a part of a large file's identity, and tells whether a source is newer. */
static bool copy(struct store *store, int from, const char *name)
{
	struct stat status;
	AUTO_CLOSE int to = create(store, name);
	if (to < 0 || !chown_to_invoker(to) || fstat(from, &status) < 0)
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
	if (!store_allows(name))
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
