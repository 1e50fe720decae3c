// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "libbase/atomic_file.h"
#include "libbase/file.h"
#include "libsession/directory.h"

#define SPILL_BYTES (64 * KIB)

static struct error *write_failure(const struct output *output)
{
	return error_errno(errno, "cannot write %s", output->path ? output->path : "the output");
}

static struct error *check_not_session(const struct safe_path *place, const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = place->handle < 0 ? -1 : file_reopen_regular(place->handle, &status);
	if (fd < 0 || !is_session_file(fd))
		return NULL;
	return error_hint(error_new("%s is a session, which the output would destroy", path),
			  "name another file");
}

struct error *output_open(struct output *output, const char *path)
{
	if (!path || strcmp(path, "-") == 0) {
		output->fd = STDOUT_FILENO;
		return NULL;
	}

	output->path = path;
	struct error *err = safe_path_resolve(&output->place, path);
	if (err) {
		/* Creating the file meets the same obstacle, and explains it. */
		error_destroy(err);
		return safe_path_create_file(path, &output->fd);
	}
	TRY(check_not_session(&output->place, path));

	output->fd = atomic_file_create_anonymous(&output->place);
	output->is_replacement = output->fd >= 0;
	if (output->is_replacement ||
	    (output->place.handle >= 0 && S_ISREG(output->place.status.st_mode)))
		return NULL;
	return safe_path_create_file(path, &output->fd);
}

static struct error *flush(struct output *output)
{
	TRY(buffer_check(&output->pending));
	if (output->fd < 0)
		TRY(safe_path_create_file(output->path, &output->fd));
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
	if (output->is_replacement && !atomic_file_publish_anonymous(output->fd, &output->place))
		return write_failure(output);
	if (output->path && close(file_take(&output->fd)) != 0)
		return write_failure(output);
	return NULL;
}

void output_deinit(struct output *output)
{
	if (output->path)
		file_close(&output->fd);
	safe_path_deinit(&output->place);
	buffer_deinit(&output->pending);
}
