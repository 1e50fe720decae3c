// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/place.h"
#include "libsession/chunk.h"

#define SPILL_BYTES (64 * KIB)

static struct error *write_failure(const struct output *output)
{
	return error_errno(errno, "cannot write %s", output->path ? output->path : "the output");
}

static bool is_session(const char *path)
{
	AUTO_PLACE struct place place = PLACE_NONE;
	struct error *err = place_find(&place, path);
	AUTO_CLOSE int fd = err ? -1 : file_reopen_regular(place.handle, &place.status);
	error_destroy(err);
	if (fd < 0 || !place.status.st_size)
		return false;

	CLEANUP(chunk_reader_deinit) struct chunk_reader reader = { 0 };
	err = chunk_reader_init(&reader, fd);
	bool has_header = !err;
	error_destroy(err);
	return has_header;
}

struct error *output_open(struct output *output, const char *path)
{
	if (!path || strcmp(path, "-") == 0) {
		output->fd = STDOUT_FILENO;
		return NULL;
	}
	if (is_session(path))
		return error_remedy(
			error_new("%s is a session, which the output would destroy", path),
			"name another file");

	output->path = path;
	return place_create_file(path, &output->fd);
}

static struct error *flush(struct output *output)
{
	TRY(buffer_check(&output->pending));
	if (!file_write_all(output->fd, output->pending.bytes.items, output->pending.bytes.count))
		return write_failure(output);
	buffer_clear(&output->pending);
	return NULL;
}

struct error *output_spill(struct output *output)
{
	return output->pending.bytes.count < SPILL_BYTES ? NULL : flush(output);
}

struct error *output_finish(struct output *output)
{
	TRY(flush(output));
	if (output->path && close(file_take(&output->fd)) != 0)
		return write_failure(output);
	return NULL;
}

void output_deinit(struct output *output)
{
	if (output->path)
		file_close(&output->fd);
	buffer_deinit(&output->pending);
}
