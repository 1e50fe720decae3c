// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "libbase/atomic_file.h"
#include "libbase/file.h"
#include "libbase/string_pool.h"
#include "libbase/suggestions.h"
#include "libbase/tree_walk.h"
#include "libsession/chunk.h"

#define CHOOSE_ANOTHER "choose another directory with --session-dir"

static struct error *directory_error(const struct session_output *output, const char *action)
{
	return error_hint(
		error_errno(errno, "cannot %s the session directory %s", action, output->directory),
		CHOOSE_ANOTHER);
}

static struct error *open_directory(struct session_output *output)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	struct safe_path *resolved = &output->resolved;
	TRY(error_hint(error_context(safe_path_resolve(resolved, output->directory),
				     "cannot create the session directory %s", output->directory),
		       CHOOSE_ANOTHER));

	if (resolved->handle >= 0) {
		output->directory_fd = openat(resolved->handle, ".", flags);
	} else {
		output->made_directory = mkdirat(resolved->directory, resolved->name, 0700) == 0;
		if (!output->made_directory && errno != EEXIST)
			return directory_error(output, "create");
		output->directory_fd = openat(resolved->directory, resolved->name, flags);
	}
	if (output->directory_fd < 0 || fstat(output->directory_fd, &resolved->status) < 0)
		return directory_error(output, "open");
	return NULL;
}

/*
 * Gives a newly created directory to the invoking user. If it is not empty, it was swapped for the
 * one that we created, and keeps its owner.
 */
static struct error *claim_directory(struct session_output *output)
{
	const struct stat *status = &output->resolved.status;
	bool is_new = output->made_directory && file_is_empty_directory(output->directory_fd);

	if (is_new && status->st_uid == geteuid() && !chown_to_invoker(output->directory_fd))
		return directory_error(output, "hand over");
	if (!is_other_users(status))
		return NULL;
	return error_hint(error_new("root will not record into %s, which belongs to user %u",
				    output->directory, status->st_uid),
			  "use sudo as that user, or " CHOOSE_ANOTHER);
}

/*
 * When running as root, checks that `current` either belongs to root or is a regular file of the
 * invoking user's.
 */
static struct error *check_current(const struct session_output *output)
{
	struct stat status;
	if (geteuid() != 0 ||
	    fstatat(output->directory_fd, SESSION_CURRENT, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    status.st_uid == 0 || (S_ISREG(status.st_mode) && !is_other_users(&status)))
		return NULL;
	return error_hint(error_new("root will not touch %s/" SESSION_CURRENT ", which %s user %u",
				    output->directory,
				    S_ISREG(status.st_mode)
					    ? "belongs to"
					    : "is not a regular file and belongs to",
				    status.st_uid),
			  "remove it, or " CHOOSE_ANOTHER);
}

static struct error *lock_directory(struct session_output *output)
{
	if (flock(output->directory_fd, LOCK_EX | LOCK_NB) == 0)
		return NULL;

	output->made_directory = false;
	if (errno != EWOULDBLOCK)
		return directory_error(output, "lock");
	return error_hint(
		error_new("another hotbin is already recording into %s", output->directory),
		"wait for it to end, or " CHOOSE_ANOTHER);
}

static struct error *open_temp(struct session_output *output)
{
	output->fd = atomic_file_create_named(output->directory_fd, SESSION_TEMP);
	output->is_temp = output->fd >= 0;
	return output->is_temp && chown_to_invoker(output->fd)
		       ? NULL
		       : directory_error(output, "write to");
}

/* Seeks past the last complete chunk, and truncates any partial chunk that a killed writer left. */
static struct error *seek_end(int fd)
{
	CLEANUP(chunk_reader_deinit) struct chunk_reader chunks;
	TRY(chunk_reader_init(&chunks, fd));
	do
		TRY(chunk_reader_next(&chunks));
	while (chunks.state == CHUNK_READY);

	if (chunks.state == CHUNK_DAMAGED)
		return error_hint(error_new("it is damaged at byte %" PRIu64, chunks.offset),
				  "record without --append, which keeps it as 'previous'");
	if ((chunks.state == CHUNK_TORN && ftruncate(fd, (off_t)chunks.offset) < 0) ||
	    lseek(fd, (off_t)chunks.offset, SEEK_SET) < 0)
		return error_errno(errno, "cannot reach its end");
	return NULL;
}

/*
 * A root-owned file in a user's directory may be a hard link to a file that the user must not
 * change.
 */
static bool may_append(const struct session_output *output, const struct stat *status)
{
	return geteuid() != 0 || status->st_uid == invoking_user().uid ||
	       status->st_uid == output->resolved.status.st_uid;
}

static struct error *open_to_append(struct session_output *output)
{
	struct stat status;
	struct error *err;

	output->fd = openat(output->directory_fd, SESSION_CURRENT,
			    O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (output->fd < 0 && errno == ENOENT)
		return open_temp(output);
	if (output->fd < 0 || fstat(output->fd, &status) < 0)
		err = error_hint(error_errno(errno, "cannot open it"), CHOOSE_ANOTHER);
	else if (!S_ISREG(status.st_mode))
		err = error_hint(error_new("it is not a regular file"), CHOOSE_ANOTHER);
	else if (!may_append(output, &status))
		err = error_hint(error_new("it belongs to user %u", status.st_uid), CHOOSE_ANOTHER);
	else
		err = seek_end(output->fd);
	return error_context(err, "cannot append to %s/" SESSION_CURRENT, output->directory);
}

/* The lock only informs session_is_live(), so a failure to take it is ignored. */
static void mark_as_live(int fd)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

struct error *session_output_open(struct session_output *output, const char *directory, bool append)
{
	*output = SESSION_OUTPUT_CLOSED;
	output->directory = directory;
	TRY(open_directory(output));
	TRY(claim_directory(output));
	TRY(lock_directory(output));
	TRY(check_current(output));
	TRY(append ? open_to_append(output) : open_temp(output));
	mark_as_live(output->fd);
	return NULL;
}

struct error *session_output_next(struct session_output *output)
{
	file_close(&output->fd);
	output->is_rotated = true;
	TRY(open_temp(output));
	mark_as_live(output->fd);
	return NULL;
}

struct error *session_output_publish(struct session_output *output)
{
	int at = output->directory_fd;
	if (!output->is_temp)
		return NULL;
	if ((!output->is_rotated && renameat(at, SESSION_CURRENT, at, SESSION_PREVIOUS) < 0 &&
	     errno != ENOENT) ||
	    !atomic_file_publish_named(at, SESSION_TEMP, SESSION_CURRENT))
		return directory_error(output, "rename the sessions in");
	output->is_temp = false;
	output->made_directory = false;
	return NULL;
}

bool session_output_is_at(const struct session_output *output, const char *name)
{
	AUTO_CLOSE int directory = open(output->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return directory >= 0 && file_is_at(output->fd, directory, name);
}

struct error *session_output_recreate(struct session_output *output)
{
	const char *directory = output->directory;
	AUTO_CLOSE int session = file_take(&output->fd);

	session_output_close(output);
	TRY(session_output_open(output, directory, false));
	return file_copy(output->fd, session, INT64_MAX) ? NULL
							 : directory_error(output, "write to");
}

void session_output_close(struct session_output *output)
{
	if (output->is_temp)
		unlinkat(output->directory_fd, SESSION_TEMP, 0);
	if (output->made_directory)
		unlinkat(output->resolved.directory, output->resolved.name, AT_REMOVEDIR);
	safe_path_deinit(&output->resolved);
	file_close(&output->fd);
	file_close(&output->directory_fd);
	*output = SESSION_OUTPUT_CLOSED;
}

bool session_is_live(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };
	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static struct error *add_session_name(void *names, const struct tree_entry *entry)
{
	string_id id;
	if (entry->name[0] == '.' || entry->is_directory)
		return NULL;
	return string_pool_add(names, entry->name, &id);
}

static struct error *explain_open_failure(const char *directory, const char *name, const char *path,
					  int errnum)
{
	if (errnum == EACCES)
		return error_hint(error_errno(errnum, "cannot open the session %s", path),
				  "a session is private to the user who recorded it");
	if (errnum != ENOENT)
		return error_hint(error_errno(errnum, "cannot open the session %s", path),
				  "--session-dir takes the directory that holds 'current'");

	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };
	struct suggestions suggestions = { .wanted = name };
	AUTO_CLOSE int top = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	error_destroy(tree_walk(top, 1, add_session_name, &names));
	FOR_EACH(known, &names.strings)
		suggestions_add_candidate(&suggestions, known->text);

	struct error *err = error_errno(errnum, "there is no session %s", path);
	return suggestions_add_hint(&suggestions,
				    error_hint(err, "make one with 'hotbin record COMMAND', "
						    "or name another directory with "
						    "--session-dir"));
}

static struct error *open_at(const char *directory, const char *name, const char *path, int *fd)
{
	AUTO_SAFE_PATH struct safe_path resolved = SAFE_PATH_NONE;
	struct error *err = safe_path_resolve(&resolved, path);
	if (err && !err->errnum)
		return error_hint(error_context(err, "root will not read %s", path),
				  "name the session by its real path");

	int errnum = err ? err->errnum : ENOENT;
	bool is_absent = err || resolved.handle < 0;
	error_destroy(err);
	if (is_absent)
		return explain_open_failure(directory, name, path, errnum);

	*fd = file_reopen_regular(resolved.handle, &resolved.status);
	if (*fd < 0 && errno == ENOENT) /* /proc is not mounted */
		*fd = openat(resolved.directory, resolved.name,
			     O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? explain_open_failure(directory, name, path, errno) : NULL;
}

struct error *session_open(const char *directory, const char *name, struct buffer *path, int *fd)
{
	if (!strchr(name, '/'))
		buffer_printf(path, "%s/", directory);
	buffer_put_text(path, name);
	const char *whole = buffer_text(path);
	TRY(buffer_check(path));
	return open_at(directory, name, whole, fd);
}

bool is_session_file(int fd)
{
	CLEANUP(chunk_reader_deinit) struct chunk_reader chunks;
	struct error *err = chunk_reader_init(&chunks, fd);
	bool is_session = !err;

	error_destroy(err);
	return is_session;
}
