// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libsession/chunk.h"

#define SPILL_BYTES (64 * KIB)

static struct error *write_failure(const struct output *output)
{
	return error_errno(errno, "cannot write %s", output->path ? output->path : "the output");
}

static bool is_session(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, &status);
	if (fd < 0 || !status.st_size)
		return false;

	CLEANUP(chunk_reader_deinit) struct chunk_reader reader = { 0 };
	struct error *err = chunk_reader_init(&reader, fd);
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
	output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
	return output->fd < 0 ? write_failure(output) : NULL;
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
