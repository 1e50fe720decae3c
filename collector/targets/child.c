// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/child.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/file.h"

static _Noreturn void wait_and_exec(int socket, const struct child *child)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(socket, &go, sizeof(go))) != sizeof(go))
		_exit(STATUS_WRAPPER_FAILED);

	execvpe(child->argv[0], (char *const *)child->argv,
		child->environment ? child->environment : environ);
	int cause = errno;
	send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/*
 * Drops our copies of stdin and stdout. Otherwise the other processes of a shell pipeline would get
 * no EOF or SIGPIPE when the command closes its own.
 */
static void drop_standard_streams(void)
{
	AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (nothing >= 0) {
		dup2(nothing, STDIN_FILENO);
		dup2(nothing, STDOUT_FILENO);
	}
}

struct error *child_fork(struct child *child, const char *const *argv)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(errno, "cannot prepare to run %s", argv[0]);
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];

	child->argv = argv;
	pid_t pid = fork();
	if (pid < 0)
		return error_errno(errno, "cannot fork to run %s", argv[0]);
	if (pid == 0) {
		file_close(&ours);
		wait_and_exec(theirs, child);
	}

	drop_standard_streams();
	child->pid = pid;
	child->socket = file_take(&ours);
	return NULL;
}

static bool reap(struct child *child, int flags)
{
	int status;
	if (child->pid && TEMP_FAILURE_RETRY(waitpid(child->pid, &status, flags)) > 0) {
		child->status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status)
						    : WEXITSTATUS(status);
		child->pid = 0;
	}
	return !child->pid;
}

bool child_reap(struct child *child)
{
	/* If we trace the command, waitpid() would take one of its stops away from the tracer. */
	siginfo_t info = { 0 };
	if (child->pid &&
	    waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	    (!info.si_pid || info.si_code == CLD_TRAPPED))
		return false;
	return reap(child, WNOHANG);
}

struct error *child_release(struct child *child)
{
	const char *name = child->argv[0];
	AUTO_CLOSE int socket = file_take(&child->socket);
	int cause = ESRCH;

	/* A successful exec closes the other end. */
	if (send(socket, "", 1, MSG_NOSIGNAL) == 1 &&
	    TEMP_FAILURE_RETRY(read(socket, &cause, sizeof(cause))) == 0)
		return NULL;

	reap(child, 0);
	struct error *err = error_errno(cause, "cannot run %s", name);
	if (cause == ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
		return error_hint(err, "it is not in PATH; did you mean './%s'?", name);
	if (cause == ENOENT && access(name, F_OK) == 0)
		return error_hint(err, "the file is there, so its interpreter or loader is not");
	if (cause == ENOENT)
		return error_hint(err, "the command was not found; check its spelling and PATH");
	return err;
}

void child_forward(const struct child *child, int signal, int code)
{
	/* The terminal sends SIGHUP only to the session leader, so if that is us, forward it. */
	bool is_from_terminal = code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT ||
						      (signal == SIGHUP && getsid(0) != getpid()));
	if (child->pid && !is_from_terminal)
		kill(child->pid, signal);
}

void child_deinit(struct child *child)
{
	if (child->socket < 0)
		return;
	file_close(&child->socket);
	reap(child, 0);
}
