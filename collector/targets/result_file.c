// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/message.h"

struct error *result_file_open(struct result_file *file, const char *path)
{
	/* An error here is ignored, because opening the file fails the same way and reports it. */
	struct error *err = safe_path_resolve(&file->resolved, path);
	bool is_new = !err && file->resolved.handle < 0;
	TRY(error_ignore_unless_oom(err));

	TRY(safe_path_open_file(path, &file->fd));
	file->path = path;
	file->is_unused = is_new;
	return NULL;
}

struct error *result_file_start(struct result_file *file)
{
	file->is_unused = false;
	return safe_path_truncate_file(file->path, file->fd);
}

struct error *result_file_restore(const struct result_file *file)
{
	struct stat status;
	if (!file->path || fstat(file->fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_nlink)
		return NULL;

	/* A path such as /dev/stdout may lead to a file that never had a name. */
	if (file_is_at(file->fd, AT_FDCWD, file->path))
		return NULL;

	message("%s was removed during the run, and is written again", file->path);
	AUTO_CLOSE int from = file_reopen(file->fd, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int to = -1;
	TRY(safe_path_create_file(file->path, &to));
	if (from < 0 || fchmod(to, status.st_mode & ACCESSPERMS) < 0 ||
	    !file_copy(to, from, status.st_size))
		return error_errno(errno, "cannot write %s", file->path);
	return NULL;
}

void result_file_close(struct result_file *file)
{
	if (file->is_unused)
		unlinkat(file->resolved.directory, file->resolved.name, 0);
	file->is_unused = false;
	file_close(&file->fd);
	safe_path_deinit(&file->resolved);
}
