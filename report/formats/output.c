// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "libbase/atomic_file.h"
#include "libbase/file.h"
#include "libsession/directory.h"
#include "report/formats/pager.h"

#define FLUSH_BYTES (64 * KIB)

static struct error *write_failure(const char *path)
{
	return error_errno(errno, "cannot write %s", path ? path : "the output");
}

static struct error *check_not_session(const struct safe_path *target, const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = target->handle < 0 ? -1 : file_reopen_regular(target->handle, &status);
	if (fd < 0 || !is_session_file(fd))
		return NULL;
	return error_hint(error_new("%s is a session, which the output would destroy", path),
			  "name another file");
}

bool output_is_stdout(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

/* Leaves *fd at -1 for a regular file that must be written in place. */
static struct error *open_file(const char *path, int *fd)
{
	AUTO_SAFE_PATH struct safe_path target = SAFE_PATH_NONE;
	struct error *err = safe_path_resolve(&target, path);
	if (err) {
		/* Creating the file fails for the same reason, with a better message. */
		error_destroy(err);
		return safe_path_create_file(path, fd);
	}
	TRY(check_not_session(&target, path));

	*fd = atomic_file_create_anonymous(&target);
	if (*fd >= 0 || (target.handle >= 0 && S_ISREG(target.status.st_mode)))
		return NULL;
	return safe_path_create_file(path, fd);
}

static struct error *publish_file(const char *path, int fd)
{
	AUTO_SAFE_PATH struct safe_path target = SAFE_PATH_NONE;
	TRY(error_context(safe_path_resolve(&target, path), "cannot write %s", path));
	return atomic_file_publish_anonymous(fd, &target) ? NULL : write_failure(path);
}

/* The steps that need root's privileges, if root runs the report. */
static struct error *serve(void *context, const struct broker_request *request,
			   struct broker_reply *reply)
{
	const char *path = ((const struct sandbox_output *)context)->path;

	switch (request->operation) {
	case BROKER_OUTPUT_OPEN:
		return open_file(path, &reply->fd);
	case BROKER_OUTPUT_CREATE:
		return safe_path_create_file(path, &reply->fd);
	case BROKER_OUTPUT_PUBLISH:
		return publish_file(path, request->fd);
	default:
		return error_errno(EPERM, "this subcommand writes only %s", path);
	}
}

struct sandbox_policy output_sandbox_policy(const char *path)
{
	return (struct sandbox_policy){ .output_path = path,
					.serve_output = output_is_stdout(path) ? NULL : serve };
}

static struct error *perform(struct output *output, enum broker_operation operation)
{
	struct broker_request request = { operation, .fd = output->fd };
	struct broker_reply reply = { .fd = -1 };

	TRY(broker_is_running()
		    ? broker_call(request, &reply)
		    : serve(&(struct sandbox_output){ output->path, -1 }, &request, &reply));
	if (reply.fd >= 0)
		output->fd = reply.fd;
	return NULL;
}

struct error *output_open(struct output *output, const char *path)
{
	if (output_is_stdout(path)) {
		output->fd = STDOUT_FILENO;
		return NULL;
	}

	output->path = path;
	TRY(perform(output, BROKER_OUTPUT_OPEN));
	struct stat status;
	output->is_anonymous = output->fd >= 0 && fstat(output->fd, &status) == 0 &&
			       S_ISREG(status.st_mode) && !status.st_nlink;
	return NULL;
}

static struct error *flush(struct output *output)
{
	TRY(buffer_check(&output->pending));
	if (output->fd < 0)
		TRY(perform(output, BROKER_OUTPUT_CREATE));
	if (!output->path && !output->has_begun && output->pending.bytes.count) {
		pager_forward_messages();
		output->has_begun = true;
	}
	if (!file_write_all(output->fd, output->pending.bytes.items, output->pending.bytes.count))
		return write_failure(output->path);
	buffer_clear(&output->pending);
	return NULL;
}

struct error *output_flush_if_full(struct output *output)
{
	return output->pending.bytes.count < FLUSH_BYTES ? NULL : flush(output);
}

struct error *output_finish(struct output *output)
{
	TRY(flush(output));
	if (output->is_anonymous)
		TRY(perform(output, BROKER_OUTPUT_PUBLISH));
	if (output->path && close(file_take(&output->fd)) != 0)
		return write_failure(output->path);
	return NULL;
}

void output_deinit(struct output *output)
{
	if (output->path)
		file_close(&output->fd);
	buffer_deinit(&output->pending);
}
