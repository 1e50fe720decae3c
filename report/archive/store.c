// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/archive/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "libbase/text.h"
#include "libsession/directory.h"
#include "report/archive/replace.h"

/* An archive is private, as sessions are. */
#define DIRECTORY_MODE S_IRWXU

static struct error *open_directory(const char *path, bool may_replace, int *fd)
{
	AUTO_CLOSE int directory = -1;
	TRY(error_context(safe_path_open_directory(path, DIRECTORY_MODE, &directory),
			  "cannot make the archive %s", path));
	struct stat status;
	if (fstat(directory, &status) < 0)
		return error_errno(errno, "cannot make the archive %s", path);
	if (is_other_users(&status))
		return error_hint(error_new("root will not write in %s, which is user %u's", path,
					    status.st_uid),
				  "name a new directory");

	bool is_archive = false;
	if (may_replace)
		TRY(archive_detect(directory, &is_archive));
	if (is_archive)
		TRY(archive_begin_replacing(directory, path));
	else if (!file_is_empty_directory(directory))
		return error_hint(error_new("%s is not empty%s", path,
					    may_replace ? ", and is not an archive" : ""),
				  "name a new or empty directory");
	*fd = file_take(&directory);
	return NULL;
}

/* Keeps the mtime, which is part of a large file's identity and shows whether a source is newer. */
static bool copy(int directory, int from, const char *name, bool may_replace)
{
	struct stat status;
	AUTO_CLOSE int parent = safe_path_open_parent(directory, name, DIRECTORY_MODE);
	if (parent >= 0 && may_replace)
		unlinkat(parent, text_base_name(name), 0);
	AUTO_CLOSE int to = parent < 0 ? -1 : safe_path_create_new(parent, text_base_name(name));
	if (to < 0 || fstat(from, &status) < 0)
		return false;

	const struct timespec times[] = { status.st_atim, status.st_mtim };
	if (file_copy(to, from, status.st_size) && futimens(to, times) == 0 &&
	    close(file_take(&to)) == 0)
		return true;

	/* Half a file could pass for a whole one. */
	int cause = errno;
	unlinkat(parent, text_base_name(name), 0);
	errno = cause;
	return false;
}

static struct error *add_file(const struct sandbox_output *output, int fd, const char *name,
			      bool may_replace)
{
	bool is_replacing = may_replace && archive_is_being_replaced(output->directory);
	AUTO_BUFFER struct buffer place = { 0 };
	buffer_printf(&place, "%s%s",
		      is_replacing && archive_is_reserved(name) ? ARCHIVE_STAGING "/" : "", name);
	TRY(buffer_check(&place));

	if (copy(output->directory, fd, buffer_text(&place), may_replace))
		return NULL;
	struct error *err = error_errno(errno, "cannot write %s/%s", output->path, name);
	return is_replacing
		       ? err
		       : error_hint(err,
				    "the archive is incomplete: remove it before trying again");
}

static struct error *publish(const struct sandbox_output *output, bool may_replace)
{
	return may_replace && archive_is_being_replaced(output->directory)
		       ? archive_finish_replacing(output->directory, output->path)
		       : NULL;
}

static struct error *open_session(const char *path, int *fd)
{
	AUTO_BUFFER struct buffer full_path = { 0 };
	AUTO_CLOSE int opened = -1;
	TRY(session_open(".", path, &full_path, &opened));
	if (!is_session_file(opened))
		return error_new("%s is no longer a session", path);
	*fd = file_take(&opened);
	return NULL;
}

/* The steps that need root's privileges, if root makes the archive. */
static struct error *serve(struct sandbox_output *output, const struct broker_request *request,
			   struct broker_reply *reply, bool may_replace)
{
	if (request->operation == BROKER_OPEN_SESSION)
		return open_session(request->name, &reply->fd);
	if (request->operation == BROKER_DIRECTORY_OPEN && output->path && output->directory < 0)
		return open_directory(output->path, may_replace, &output->directory);
	if (request->operation == BROKER_DIRECTORY_ADD && output->directory >= 0)
		return add_file(output, request->fd, request->name, may_replace);
	if (request->operation == BROKER_OUTPUT_PUBLISH && output->directory >= 0)
		return publish(output, may_replace);
	return error_errno(EPERM, "archive writes only its directory");
}

static struct error *serve_new(void *output, const struct broker_request *request,
			       struct broker_reply *reply)
{
	return serve(output, request, reply, false);
}

static struct error *serve_replacing(void *output, const struct broker_request *request,
				     struct broker_reply *reply)
{
	return serve(output, request, reply, true);
}

struct sandbox_policy store_sandbox_policy(const char *path, bool with_sources, bool is_oparchive)
{
	return (struct sandbox_policy){ .reads_sources = with_sources,
					.output_path = path,
					.serve_output =
						is_oparchive ? serve_replacing : serve_new };
}

static struct error *perform(struct store *store, struct broker_request request, int *fd)
{
	struct broker_reply reply = { .fd = -1 };

	TRY(broker_is_running() ? broker_call(request, &reply)
				: serve(&store->output, &request, &reply, store->is_oparchive));
	if (fd)
		*fd = reply.fd;
	return NULL;
}

struct error *store_open(struct store *store, const char *path, bool is_oparchive)
{
	store->output.path = path;
	store->is_oparchive = is_oparchive;
	return perform(store, (struct broker_request){ BROKER_DIRECTORY_OPEN, .fd = -1 }, NULL);
}

struct error *store_finish(struct store *store)
{
	return perform(store, (struct broker_request){ BROKER_OUTPUT_PUBLISH, .fd = -1 }, NULL);
}

struct error *store_open_session(struct store *store, const char *path, int *fd)
{
	return perform(store,
		       (struct broker_request){ BROKER_OPEN_SESSION, .name = path, .fd = -1 }, fd);
}

void store_deinit(struct store *store)
{
	file_close(&store->output.directory);
	string_pool_deinit(&store->names);
}

static struct error *list(int fd)
{
	char path[PATH_MAX];
	if (!file_real_path(file_fd_path(fd).text, path))
		return error_errno(errno, "cannot find the path of an open file");
	AUTO_BUFFER struct buffer text = { 0 };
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
	if (!store->output.path)
		return list(fd);

	struct stat status;
	if (fstat(fd, &status) == 0)
		store->bytes += (uint64_t)status.st_size;
	return perform(store,
		       (struct broker_request){ BROKER_DIRECTORY_ADD, .name = name, .fd = fd },
		       NULL);
}
