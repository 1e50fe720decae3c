// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/packet.h"

#define CONNECTION STDIN_FILENO

struct request_packet {
	enum broker_operation operation;
	char name[PATH_MAX];
	char root[PATH_MAX];
};

struct reply_packet {
	bool has_failed;
	enum error_kind kind;
	int errnum;
	char text[PATH_MAX]; /* the result, or the error's message */
	char hint[KIB];
};

/* Returns false if `text`, which may be NULL, had to be cut. */
static bool copy_text(char *to, size_t size, const char *text)
{
	return (size_t)snprintf(to, size, "%s", text ? text : "") < size;
}

static void pack_error(struct reply_packet *packet, struct error *err)
{
	packet->has_failed = true;
	packet->kind = err->kind;
	packet->errnum = err->errnum;
	copy_text(packet->text, sizeof(packet->text), err->message);
	copy_text(packet->hint, sizeof(packet->hint), err->hint);
	error_destroy(err);
}

static struct error *unpack_error(const struct reply_packet *packet)
{
	if (packet->kind == ERROR_NO_MEMORY)
		return error_no_memory();
	struct error *err = error_new("%s", packet->text);
	if (err->kind != ERROR_NO_MEMORY)
		err->errnum = packet->errnum;
	return *packet->hint ? error_hint(err, "%s", packet->hint) : err;
}

/* Returns false once the client has gone, or has sent a malformed packet. */
static bool serve_one(int socket, broker_handler *handle, void *context)
{
	struct request_packet in;
	struct broker_request request = { .name = in.name, .root = in.root };
	if (packet_receive(socket, &in, sizeof(in), &request.fd) != sizeof(in))
		return false;
	in.name[sizeof(in.name) - 1] = in.root[sizeof(in.root) - 1] = '\0';
	request.operation = in.operation;

	struct broker_reply reply = { .fd = -1 };
	struct reply_packet out;
	memset(&out, 0, sizeof(out)); /* the padding too, which the client can read */
	struct error *err = handle(context, &request, &reply);
	if (err)
		pack_error(&out, err);
	else
		copy_text(out.text, sizeof(out.text), reply.text);

	bool is_sent = packet_send(socket, &out, sizeof(out), err ? -1 : reply.fd);
	if (reply.fd >= 0)
		close(reply.fd);
	if (request.fd >= 0)
		close(request.fd);
	return is_sent;
}

/* As an exec would. The handlers are the parent's, and may act on its terminal. */
static void reset_signal_handlers(void)
{
	for (int number = 1; number < SIGRTMIN; number++) {
		if (signal(number, SIG_DFL) == SIG_IGN)
			signal(number, SIG_IGN);
	}
}

struct error *broker_start(broker_handler *handle, void *context, int *connection)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(errno, "socketpair");

	pid_t broker = fork();
	if (broker == 0) {
		close(ends[0]);
		reset_signal_handlers();
		while (serve_one(ends[1], handle, context))
			continue;
		_exit(EXIT_SUCCESS);
	}

	/* The socket's owner is where the broker's pid is kept. */
	struct error *err = NULL;
	if (broker < 0)
		err = error_errno(errno, "fork");
	else if (fcntl(ends[0], F_SETOWN, broker) < 0)
		err = error_errno(errno, "fcntl");
	close(ends[1]);
	if (err)
		close(ends[0]);
	else
		*connection = ends[0];
	return err;
}

struct error *broker_connect(int *connection)
{
	if (dup2(*connection, CONNECTION) < 0)
		return error_errno(errno, "cannot connect to the broker");
	close(*connection);
	*connection = -1;
	return NULL;
}

/* An inherited socket does not count: the peer of a socket pair is the process that made it. */
bool broker_is_running(void)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(CONNECTION, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.pid == getpid() && fcntl(CONNECTION, F_GETOWN) > 0;
}

bool broker_can_retry(void)
{
	int errnum = errno;
	bool can_retry = errnum == EACCES && broker_is_running();
	errno = errnum;
	return can_retry;
}

void broker_dismiss(int connection)
{
	pid_t broker = fcntl(connection, F_GETOWN);
	shutdown(connection, SHUT_RDWR);
	TEMP_FAILURE_RETRY(waitpid(broker, NULL, 0));
}

void broker_stop(void)
{
	if (broker_is_running())
		broker_dismiss(CONNECTION);
}

struct error *broker_call(struct broker_request request, struct broker_reply *reply)
{
	struct request_packet out = { .operation = request.operation };
	struct reply_packet in;

	reply->fd = -1;
	reply->text[0] = '\0';
	if (!copy_text(out.name, sizeof(out.name), request.name) ||
	    !copy_text(out.root, sizeof(out.root), request.root))
		return error_errno(ENAMETOOLONG, "cannot pass a path to the privileged process");

	ssize_t size = -1;
	if (packet_send(CONNECTION, &out, sizeof(out), request.fd))
		size = packet_receive(CONNECTION, &in, sizeof(in), &reply->fd);
	if (size < 0 && errno == EMFILE)
		return error_errno(errno, "cannot receive a file from the privileged process");
	if (size != sizeof(in))
		return error_errno(ECONNRESET, "the privileged process that opens files has ended");
	if (in.has_failed)
		return unpack_error(&in);
	copy_text(reply->text, sizeof(reply->text), in.text);
	return NULL;
}

int broker_open(struct broker_request request)
{
	struct broker_reply reply;
	struct error *err = broker_call(request, &reply);
	if (!err)
		return reply.fd;

	int errnum = err->kind == ERROR_NO_MEMORY ? ENOMEM : err->errnum;
	error_destroy(err);
	errno = errnum ? errnum : EACCES;
	return -1;
}
