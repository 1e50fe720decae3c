// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"

/* A listing ends with its header, so its signature lies in this many last bytes. */
#define TAIL_BYTES (64 * KIB)

/* Replaces *directory with its subdirectory `name`, made if need be. Sets errno on failure. */
static bool enter(int *directory, const char *name)
{
	bool is_new = mkdirat(*directory, name, ACCESSPERMS) == 0;
	if (!is_new && errno != EEXIST)
		return false;
	int next = openat(*directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	file_close(directory);
	*directory = next;
	return next >= 0 && (!is_new || chown_to_invoker(next));
}

/* The user named this path, so its links are followed. */
static struct error *open_root(const char *root, int *directory)
{
	AUTO_FREE char *path = strdup(root);
	TRY_ALLOC(path);

	for (char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		char kept = *end;
		*end = '\0';
		AUTO_SAFE_PATH struct safe_path place = SAFE_PATH_NONE;
		TRY(safe_path_resolve(&place, path));
		*end = kept;

		file_close(directory);
		bool exists = place.handle >= 0;
		*directory = file_take(exists ? &place.handle : &place.directory);
		if (!exists && !enter(directory, place.name))
			return error_errno(errno, "cannot make the directory %s", root);
	}
	return NULL;
}

static struct error *clear_the_way(int directory, const char *name, const char *signature)
{
	AUTO_CLOSE int handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0)
		return NULL;

	AUTO_FREE char *tail = malloc(TAIL_BYTES);
	TRY_ALLOC(tail);
	struct stat status;
	AUTO_CLOSE int fd = file_reopen_regular(handle, &status);
	ssize_t size = -1;
	if (fd >= 0)
		size = file_read_at(fd, tail, TAIL_BYTES,
				    MAX((uint64_t)status.st_size, TAIL_BYTES) - TAIL_BYTES);
	if (size < 0 || !memmem(tail, (size_t)size, signature, strlen(signature)))
		return error_hint(error_new("something that is not an earlier listing is there"),
				  "give --output-dir a directory of its own");
	return unlinkat(directory, name, 0) == 0 ? NULL : error_errno(errno, "cannot replace it");
}

static struct error *write_below(int *directory, char *path, const struct buffer *content,
				 const char *signature)
{
	const char *name = strsep(&path, "/");
	for (; path; name = strsep(&path, "/")) {
		if (*name && !enter(directory, name))
			return error_errno(errno, "cannot enter '%s'", name);
	}
	TRY(clear_the_way(*directory, name, signature));

	AUTO_CLOSE int fd =
		openat(*directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
	if (fd >= 0 && chown_to_invoker(fd) &&
	    file_write_all(fd, content->bytes.items, content->bytes.count) &&
	    close(file_take(&fd)) == 0)
		return NULL;

	/* Half a listing has no signature, and would be in the way of the next. */
	struct error *err = error_errno(errno, "the file system refused");
	if (fd >= 0)
		unlinkat(*directory, name, 0);
	return err;
}

struct error *mirror_write(const char *root, const char *source, const struct buffer *content,
			   const char *signature)
{
	TRY(buffer_check(content));
	AUTO_CLOSE int directory = -1;
	TRY(open_root(root, &directory));

	AUTO_FREE char *path = strdup(source);
	TRY_ALLOC(path);
	return error_context(write_below(&directory, path, content, signature), "cannot write %s%s",
			     root, source);
}
