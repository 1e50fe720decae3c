// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/demangle.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/file.h"
#include "report/names/jvm.h"
#include "report/names/mangling.h"
#include "report/names/ocaml.h"

#define MAX_RESULT_BYTES MIB

enum {
	/*
	 * Each back reference ends in '_', or in D starts with 'Q'. With this few, a name expands
	 * to megabytes at most.
	 */
	MAX_SAFE_UNDERSCORES = 32,
	MAX_SAFE_D_REFERENCES = 16,
	CHILD_MICROSECONDS_PER_NAME = 250000,
};

static bool send_text(int socket, const char *text, size_t length)
{
	struct iovec parts[] = { { &length, sizeof(length) }, { (void *)text, length } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_COUNT(parts) };
	return sendmsg(socket, &packet, MSG_NOSIGNAL) == (ssize_t)(sizeof(length) + length);
}

/* Returns the text, for the caller to free, or NULL if the other side has gone. */
static char *receive_text(int socket)
{
	size_t length;
	if (recv(socket, &length, sizeof(length), MSG_WAITALL) != sizeof(length) ||
	    length > MAX_RESULT_BYTES)
		return NULL;
	AUTO_FREE char *text = calloc(length + 1, 1);
	if (!text || (length && recv(socket, text, length, MSG_WAITALL) != (ssize_t)length))
		return NULL;
	return TAKE(text);
}

/* The child: answers each name with its demangled form, or with nothing. */
static void serve(int socket)
{
	static const struct itimerval limit = { .it_value.tv_usec = CHILD_MICROSECONDS_PER_NAME };

	/*
	 * Hostile names are expected to kill the child, so suppress core dumps and crash reports.
	 */
	prctl(PR_SET_DUMPABLE, 0);
	(void)signal(SIGSEGV, SIG_DFL);
	(void)signal(SIGVTALRM, SIG_DFL);

	for (;;) {
		enum binutils_mangling mangling;
		if (recv(socket, &mangling, sizeof(mangling), MSG_WAITALL) != sizeof(mangling))
			return;
		AUTO_FREE char *name = receive_text(socket);
		if (!name || setitimer(ITIMER_VIRTUAL, &limit, NULL) != 0)
			return;
		AUTO_FREE char *result = binutils_demangle(name, mangling, true);
		if (!send_text(socket, result, result ? strlen(result) : 0))
			return;
	}
}

static bool start_child(struct demangler *demangler)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];

	pid_t child = fork();
	if (child == 0) {
		file_close(&ours);
		serve(theirs);
		_exit(0);
	}
	if (child > 0)
		*demangler = (struct demangler){ .child = child, .socket = file_take(&ours) };
	return child > 0;
}

void demangler_deinit(struct demangler *demangler)
{
	if (!demangler->child)
		return;
	/* Closing is not enough: the child of a later demangler holds a copy of this socket. */
	shutdown(demangler->socket, SHUT_RDWR);
	file_close(&demangler->socket);
	waitpid(demangler->child, NULL, 0);
	demangler->child = 0;
}

static char *ask_child(struct demangler *demangler, const char *name,
		       enum binutils_mangling mangling)
{
	if (!demangler->child && !start_child(demangler))
		return NULL;
	bool is_sent = send(demangler->socket, &mangling, sizeof(mangling), MSG_NOSIGNAL) > 0 &&
		       send_text(demangler->socket, name, strlen(name));
	char *result = is_sent ? receive_text(demangler->socket) : NULL;
	if (!result)
		demangler_deinit(demangler);
	return result;
}

static bool is_safe_in_process(const char *name, enum binutils_mangling mangling)
{
	bool is_d = mangling == MANGLING_D;
	size_t references = 0;
	size_t length = 0;
	for (; name[length]; length++)
		references += name[length] == (is_d ? 'Q' : '_');
	return length <= BINUTILS_LONGEST_NAME &&
	       references <= (is_d ? MAX_SAFE_D_REFERENCES : MAX_SAFE_UNDERSCORES);
}

static bool demangle_with_libiberty(struct demangler *demangler, const char *name,
				    const char *ada_units, struct buffer *out)
{
	struct mangled_name mangled;
	if (!mangling_recognize(name, ada_units, &mangled))
		return false;
	AUTO_FREE char *stem = strndup(name, mangled.length);
	if (!stem) {
		out->failed = true;
		return false;
	}

	errno = 0;
	AUTO_FREE char *result = is_safe_in_process(stem, mangled.mangling)
					 ? binutils_demangle(stem, mangled.mangling, false)
					 : ask_child(demangler, stem, mangled.mangling);
	out->failed |= !result && errno == ENOMEM;
	if (!result || !*result || (mangled.mangling == MANGLING_GNAT && *result == '<'))
		return false;
	buffer_put_text(out, result);
	buffer_put_text(out, name + mangled.length);
	return true;
}

void demangle(struct demangler *demangler, const char *name, const char *ada_units,
	      struct buffer *out)
{
	/* "@plt" and a symbol version are no part of any mangling. */
	const char *suffix = strchrnul(name, '@');
	AUTO_FREE char *stem = strndup(name, (size_t)(suffix - name));
	if (!stem) {
		out->failed = true;
		return;
	}
	if (!demangle_with_libiberty(demangler, stem, ada_units, out) &&
	    !ocaml_demangle(stem, out) && !jvm_demangle(stem, out))
		buffer_put_text(out, stem);
	buffer_put_text(out, suffix);
}
