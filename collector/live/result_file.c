// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"

/* Anything else has no content to lose, or is refused by place_create_file(). */
static bool holds_earlier_results(const struct place *place)
{
	const struct stat *status = &place->status;
	bool may_be_planted = geteuid() == 0 && status->st_uid == 0 && status->st_nlink > 1;
	return place->handle >= 0 && S_ISREG(status->st_mode) && !place_is_foreign(status) &&
	       !may_be_planted;
}

struct error *result_file_open(struct result_file *file, const char *path)
{
	file->path = path;
	struct error *obstacle = place_find(&file->place, path);
	if (obstacle) {
		/* Creating the file meets the same one, and explains it. */
		TRY(error_tolerate(obstacle));
		return place_create_file(path, &file->fd);
	}

	if (!holds_earlier_results(&file->place)) {
		TRY(place_create_file(path, &file->fd));
		file->is_unused = file->place.handle < 0;
		return NULL;
	}
	file->fd = file_reopen(file->place.handle, O_WRONLY | O_CLOEXEC);
	return file->fd < 0 ? error_errno(errno, "cannot write %s", path) : NULL;
}

struct error *result_file_start(struct result_file *file)
{
	file->is_unused = false;
	/* EINVAL: it is not a regular file. */
	if (ftruncate(file->fd, 0) < 0 && errno != EINVAL)
		return error_errno(errno, "cannot write %s", file->path);
	return NULL;
}

void result_file_close(struct result_file *file)
{
	if (file->is_unused)
		unlinkat(file->place.directory, file->place.name, 0);
	file->is_unused = false;
	file_close(&file->fd);
	place_deinit(&file->place);
}
