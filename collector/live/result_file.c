// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/result_file.h"

#include <unistd.h>

#include "libbase/file.h"

struct error *result_file_open(struct result_file *file, const char *path)
{
	/* Opening the file meets any obstacle again, and explains it. */
	struct error *obstacle = place_find(&file->place, path);
	bool is_new = !obstacle && file->place.handle < 0;
	TRY(error_tolerate(obstacle));

	TRY(place_open_file(path, &file->fd));
	file->path = path;
	file->is_unused = is_new;
	return NULL;
}

struct error *result_file_start(struct result_file *file)
{
	file->is_unused = false;
	return place_empty_file(file->path, file->fd);
}

void result_file_close(struct result_file *file)
{
	if (file->is_unused)
		unlinkat(file->place.directory, file->place.name, 0);
	file->is_unused = false;
	file_close(&file->fd);
	place_deinit(&file->place);
}
