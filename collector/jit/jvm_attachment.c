// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/jvm_attachment.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/open_in_root.h"
#include "libbase/text.h"

#define TIMEOUT (5 * SECOND)

enum {
	NAME_SIZE = 32,
	RETRY_MILLISECONDS = 5,
};

bool jvm_attachment_init(struct jvm_attachment *attachment, uint32_t pid)
{
	*attachment = (struct jvm_attachment){ .tmpdir = TMPDIR_NONE };
	return jvm_init(&attachment->jvm, pid);
}

static const char *socket_name(const struct jvm *jvm, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, ".java_pid%u", jvm->own_pid);
	return name;
}

struct connection {
	const struct jvm *jvm;
	int fd;
};

static struct error *connect_to_listener(void *context)
{
	struct connection *connection = context;
	const struct jvm *jvm = connection->jvm;
	char name[NAME_SIZE];
	struct stat status;

	AUTO_CLOSE int handle =
		openat(jvm->tmp, socket_name(jvm, name), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (handle < 0)
		return errno == ENOENT ? NULL : error_errno(errno, "cannot open its /tmp/%s", name);
	if (fstat(handle, &status) < 0 || !S_ISSOCK(status.st_mode) ||
	    status.st_uid != jvm->user.uid)
		return NULL;

	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", file_fd_path(handle).text);
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return error_errno(errno, "cannot create a socket");
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
	    (uint32_t)peer.pid == jvm->pid && !jvm_has_ended(jvm))
		connection->fd = file_take(&fd);
	return NULL;
}

/* Gives a connection whose other end is this very JVM, or -1 if the JVM is not listening. */
static struct error *connect_to(const struct jvm *jvm, int *fd)
{
	struct connection connection = { jvm, -1 };

	TRY(run_as(jvm->user, connect_to_listener, &connection));
	*fd = connection.fd;
	return NULL;
}

struct error *jvm_attachment_check_listener(const struct jvm_attachment *attachment,
					    bool *is_listening)
{
	AUTO_CLOSE int fd = -1;

	TRY(connect_to(&attachment->jvm, &fd));
	*is_listening = fd >= 0;
	return NULL;
}

static const char *trigger_name(const struct jvm *jvm, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, ".attach_pid%u", jvm->own_pid);
	return name;
}

static struct error *make_trigger(void *context)
{
	struct jvm_attachment *attachment = context;
	char name[NAME_SIZE];

	AUTO_CLOSE int fd = openat(attachment->jvm.tmp, trigger_name(&attachment->jvm, name),
				   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	attachment->has_trigger = fd >= 0;
	return fd < 0 ? error_errno(errno, "cannot create its /tmp/%s", name) : NULL;
}

static struct error *remove_trigger(void *context)
{
	struct jvm_attachment *attachment = context;
	char name[NAME_SIZE];

	if (attachment->has_trigger)
		unlinkat(attachment->jvm.tmp, trigger_name(&attachment->jvm, name), 0);
	attachment->has_trigger = false;
	return NULL;
}

static bool has_socket_file(const struct jvm *jvm)
{
	char name[NAME_SIZE];
	struct stat status;

	return fstatat(jvm->tmp, socket_name(jvm, name), &status, AT_SYMLINK_NOFOLLOW) == 0;
}

struct error *jvm_attachment_start_listener(struct jvm_attachment *attachment)
{
	const struct jvm *jvm = &attachment->jvm;
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIMEOUT;

	/* A JVM whose listener has started would answer the signal with a thread dump. */
	if (has_socket_file(jvm))
		return error_new("its /tmp/.java_pid%u does not lead to it", jvm->own_pid);
	TRY(run_as(jvm->user, make_trigger, attachment));
	if (syscall(SYS_pidfd_send_signal, jvm->pidfd, SIGQUIT, NULL, 0) < 0)
		return error_errno(errno, "cannot signal it");

	/* After a failure the trigger file stays, since the signal may still arrive. */
	for (;;) {
		bool is_listening;
		TRY(jvm_attachment_check_listener(attachment, &is_listening));
		if (is_listening)
			return run_as(jvm->user, remove_trigger, attachment);
		if (jvm_has_ended(jvm) || clock_now(CLOCK_MONOTONIC) > deadline)
			return error_new("it did not start to listen");
		poll(NULL, 0, RETRY_MILLISECONDS);
	}
}

static struct error *read_reply(int fd, char *reply, size_t size)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIMEOUT;
	size_t length = 0;

	for (ssize_t count = 1; count > 0 && length < size - 1; length += (size_t)MAX(count, 0)) {
		uint64_t left = deadline - MIN(deadline, clock_now(CLOCK_MONOTONIC));
		struct pollfd watched = { .fd = fd, .events = POLLIN };
		if (poll(&watched, 1, (int)(left / MILLISECOND)) <= 0)
			return error_new("it did not answer in time");
		count = read(fd, reply + length, size - 1 - length);
	}
	reply[length] = '\0';
	return NULL;
}

static struct error *send_load_command(const struct jvm *jvm, const char *option)
{
	const char *const words[] = { "1", "load", jvm->agent, "true", option };
	AUTO_BUFFER struct buffer request = { 0 };
	char reply[KIB];

	for (size_t i = 0; i < ARRAY_COUNT(words); i++)
		buffer_put(&request, words[i], strlen(words[i]) + 1);
	TRY(buffer_check(&request));

	AUTO_CLOSE int fd = -1;
	TRY(connect_to(jvm, &fd));
	if (fd < 0 || send(fd, request.bytes.items, request.bytes.count, MSG_NOSIGNAL) !=
			      (ssize_t)request.bytes.count)
		return error_new("it does not listen");
	TRY(read_reply(fd, reply, sizeof(reply)));
	if (!*reply)
		return error_new("it closed the connection without an answer");

	/* The status of the request, and then the agent's, which JDK 8 sends without a label. */
	if (text_starts_with(reply, "0\nreturn code: 0\n") || strcmp(reply, "0\n0\n") == 0)
		return NULL;
	for (char *end = reply; (end = strchr(end, '\n'));)
		*end = ' ';
	return error_new("it answered: %s", reply);
}

/* The JVM's /tmp may be mounted noexec, so prefer the original agent to a copy there. */
static bool can_read_original(const struct jvm *jvm, const struct agent *agent)
{
	char root[PROCFS_PATH_SIZE];
	struct stat theirs;
	struct stat ours;
	AUTO_CLOSE int handle = open_in_root(procfs_path(root, jvm->pid, "root"), agent->path);

	return handle >= 0 && fstat(handle, &theirs) == 0 && stat(agent->path, &ours) == 0 &&
	       theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino &&
	       (jvm->user.uid == geteuid() || path_is_public(agent->path));
}

struct installation {
	struct jvm_attachment *attachment;
	const struct agent *agent;
};

static struct error *install_agent(void *context)
{
	const struct installation *installation = context;
	struct tmpdir *tmpdir = &installation->attachment->tmpdir;
	struct jvm *jvm = &installation->attachment->jvm;

	TRY(error_context(tmpdir_create(tmpdir, jvm->tmp, S_IRWXU), "its /tmp"));
	if (*jvm->agent)
		return NULL;
	snprintf(jvm->agent, sizeof(jvm->agent), "/tmp/%s/" AGENT_NAME, tmpdir->name);
	return agent_copy(installation->agent, tmpdir->fd);
}

struct error *jvm_attachment_begin(struct jvm_attachment *attachment, const struct agent *agent)
{
	struct jvm *jvm = &attachment->jvm;
	char directory[sizeof("/tmp/") + sizeof(attachment->tmpdir.name)];

	/*
	 * The dynamic loader matches a loaded library by its path, even after deletion. Reusing
	 * that path avoids loading the agent twice.
	 */
	if (!*jvm->agent && can_read_original(jvm, agent))
		memcpy(jvm->agent, agent->path, sizeof(jvm->agent));
	TRY(run_as(jvm->user, install_agent, &(struct installation){ attachment, agent }));

	snprintf(directory, sizeof(directory), "/tmp/%s", attachment->tmpdir.name);
	attachment->may_be_writing = true;
	return send_load_command(jvm, directory);
}

static struct error *remove_files(void *context)
{
	struct jvm_attachment *attachment = context;

	tmpdir_remove(&attachment->tmpdir);
	return remove_trigger(attachment);
}

struct error *jvm_attachment_end(struct jvm_attachment *attachment)
{
	struct error *err =
		attachment->may_be_writing ? send_load_command(&attachment->jvm, "stop") : NULL;
	if (jvm_has_ended(&attachment->jvm))
		error_destroy(TAKE(err));
	err = error_context(err, "cannot stop the JVM agent");

	if (attachment->has_trigger || attachment->tmpdir.fd >= 0)
		err = error_first(
			err, error_context(run_as(attachment->jvm.user, remove_files, attachment),
					   "cannot remove hotbin's files from its /tmp"));
	tmpdir_close(&attachment->tmpdir);
	jvm_deinit(&attachment->jvm);
	return err;
}
