// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/helper.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/packet.h"
#include "libbase/text.h"

/*
 * How long the helper may take to start or to fork. It parses nothing itself, so a longer wait
 * means that it hangs.
 */
#define HELPER_TIMEOUT (5 * SECOND)

static bool wait_for(int socket, short event, uint64_t deadline)
{
	struct pollfd polled = { .fd = socket, .events = event };
	for (uint64_t now; (now = clock_now(CLOCK_MONOTONIC)) < deadline;) {
		if (poll(&polled, 1, (int)((deadline - now) / MILLISECOND) + 1) > 0)
			return true;
	}
	return false;
}

/* Fails at the deadline, and at the end of the stream. Any descriptors that come are dropped. */
static bool receive(int socket, void *bytes, size_t size, uint64_t deadline)
{
	for (size_t done = 0; done < size;) {
		if (!wait_for(socket, POLLIN, deadline))
			return false;
		ssize_t received = recv(socket, (char *)bytes + done, size - done, MSG_DONTWAIT);
		if (received <= 0)
			return false;
		done += (size_t)received;
	}
	return true;
}

static struct error *make_sockets(int *ours, struct descriptors *theirs)
{
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return descriptors_ran_out(errno)
			       ? error_new(DESCRIPTORS_RAN_OUT)
			       : error_errno(errno, "its parser could not be started");
	*ours = pair[0];
	theirs->items[theirs->count++] = pair[1];
	return NULL;
}

/* Tests, whose programs lie elsewhere, set HOTBIN_PARSER. */
static struct error *find_program(struct buffer *path)
{
	const char *chosen = secure_getenv("HOTBIN_PARSER");
	if (chosen) {
		buffer_put_text(path, chosen);
		return buffer_check(path);
	}

	char self[PATH_MAX] = "";
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return error_errno(errno, HELPER_NAME " cannot be found without /proc");
	buffer_printf(path, "%.*s" HELPER_NAME, (int)(text_base_name(self) - self), self);
	return buffer_check(path);
}

/* Returns 0 or an errno value. */
static int spawn(pid_t *pid, char *path, int control)
{
	/* The environment may hold secrets, so the helper gets only what it needs to start. */
	char *environment[2] = { NULL };
	for (char **variable = environ; *variable; variable++) {
		if (text_starts_with(*variable, "LD_LIBRARY_PATH="))
			environment[0] = *variable;
	}

	/*
	 * In a process group of its own, it survives the Ctrl-C that ends a recording. One that
	 * comes before it has left our group stays pending, and the helper discards it.
	 */
	sigset_t all_signals;
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_init(&attributes);
	sigfillset(&all_signals);
	posix_spawnattr_setsigmask(&attributes, &all_signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	int errnum = posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO);
	if (!errnum)
		errnum = posix_spawn(pid, path, &actions, &attributes, (char *[]){ path, NULL },
				     environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return errnum;
}

static void stop(struct helper *helper)
{
	/* Without CAP_KILL the signal is refused, and the closed socket alone ends the helper. */
	file_close(&helper->control);
	if (helper->pid)
		waitpid(helper->pid, NULL, kill(helper->pid, SIGKILL) == 0 ? 0 : WNOHANG);
	helper->pid = 0;
}

static struct error *check_confinement(struct helper *helper, struct helper_greeting greeting)
{
	if (!helper_is_confined(greeting))
		return error_errno(greeting.seccomp_errno,
				   "files are not parsed as root, and " HELPER_NAME
				   " can neither become another user nor use seccomp");
	if (helper->has_warned)
		return NULL;

	if (greeting.user_errno)
		message(HELPER_NAME " cannot become another user here, so it parses files as root, "
				    "confined by seccomp");
	else if (greeting.seccomp_errno)
		message(HELPER_NAME " cannot use seccomp (%s), so it parses files with the rights "
				    "of an ordinary user",
			strerror(greeting.seccomp_errno));
	helper->has_warned = greeting.user_errno || greeting.seccomp_errno;
	return NULL;
}

static struct error *as_lost(struct error *err)
{
	if (err->kind != ERROR_NO_MEMORY)
		err->errnum = HELPER_LOST;
	return err;
}

static struct error *start(struct helper *helper)
{
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_DESCRIPTORS struct descriptors theirs = { 0 };
	TRY(find_program(&path));
	char *program = buffer_text(&path);
	TRY(buffer_check(&path));
	TRY(make_sockets(&helper->control, &theirs));
	int errnum = spawn(&helper->pid, program, theirs.items[0]);
	if (errnum)
		return error_errno(errnum, "the parser %s cannot be run", program);
	descriptors_close(&theirs);

	struct helper_greeting greeting;
	if (!receive(helper->control, &greeting, sizeof(greeting),
		     clock_now(CLOCK_MONOTONIC) + HELPER_TIMEOUT))
		return as_lost(error_new("the parser %s did not start", program));
	return check_confinement(helper, greeting);
}

/* A helper may be killed while it starts. If the next one fails too, trying again will not help. */
static struct error *start_or_warn(struct helper *helper)
{
	struct error *err = start(helper);
	bool may_retry = err && err->errnum == HELPER_LOST && !helper->last_start_failed;

	helper->last_start_failed = err != NULL;
	if (!err || may_retry)
		return err;

	if (!helper->has_warned)
		message("functions cannot be named: %s", err->message);
	helper->has_warned = true;
	if (err->errnum == HELPER_LOST)
		err->errnum = 0;
	return err;
}

static struct error *helper_lost(void)
{
	return as_lost(error_new("its parser was killed or stopped answering"));
}

static struct error *fork_worker(struct helper *helper, struct worker *worker)
{
	if (helper->is_cancelled)
		return error_new("its parser was cancelled");

	struct error *err = helper->pid ? NULL : start_or_warn(helper);
	if (err) {
		stop(helper);
		return err;
	}

	AUTO_DESCRIPTORS struct descriptors theirs = { 0 };
	TRY(make_sockets(&worker->channel, &theirs));
	TRY(make_sockets(&worker->status, &theirs));
	char byte = 0;
	bool was_sent = descriptors_send(helper->control, &theirs);
	descriptors_close(&theirs);
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + HELPER_TIMEOUT;
	if (was_sent && receive(worker->status, &byte, 1, deadline))
		return NULL;
	stop(helper);
	return helper_lost();
}

void helper_init(struct helper *helper)
{
	*helper = (struct helper){ .lock = PTHREAD_MUTEX_INITIALIZER, .control = -1 };
}

void helper_deinit(struct helper *helper)
{
	stop(helper);
	pthread_mutex_destroy(&helper->lock);
}

void helper_cancel(struct helper *helper)
{
	pthread_mutex_lock(&helper->lock);
	helper->is_cancelled = true;
	stop(helper);
	pthread_mutex_unlock(&helper->lock);
}

struct error *worker_start(struct worker *worker, struct helper *helper, uint64_t timeout)
{
	*worker = (struct worker){ .channel = -1, .status = -1, .timeout = timeout };
	pthread_mutex_lock(&helper->lock);
	struct error *err = fork_worker(helper, worker);
	pthread_mutex_unlock(&helper->lock);
	worker->deadline = clock_now(CLOCK_MONOTONIC) + timeout;
	return err;
}

void worker_stop(struct worker *worker)
{
	file_close(&worker->channel);
	file_close(&worker->status);
}

/* Finds out why the conversation broke off. */
static struct error *diagnose(const struct worker *worker)
{
	int status;
	if (!receive(worker->status, &status, sizeof(status), worker->deadline))
		return clock_now(CLOCK_MONOTONIC) < worker->deadline
			       ? helper_lost()
			       : error_new("its parser ran out of time (the limit is %g s)",
					   (double)worker->timeout / (double)SECOND);

	if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_EXIT_NO_MEMORY)
		return error_new("its parser ran out of memory");
	if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_EXIT_NOT_STARTED)
		return error_new("its parser could not be started");
	if (WIFEXITED(status))
		return error_new("its parser crashed (exit status %d)", WEXITSTATUS(status));
	if (WTERMSIG(status) == SIGKILL)
		return error_new("its parser was killed, perhaps because memory ran out");
	return error_new("its parser %s (%s)",
			 WTERMSIG(status) == SIGTERM ? "was killed" : "crashed",
			 strsignal(WTERMSIG(status)));
}

static struct error *diagnose_send(const struct worker *worker)
{
	if (errno == EPIPE || errno == ECONNRESET)
		return diagnose(worker);
	return error_errno(errno, "it could not be passed to its parser");
}

struct error *worker_send(struct worker *worker, const void *bytes, size_t size, int fd)
{
	/* PIPE_BUF bytes fit into a writable socket, so a worker that hangs cannot block us. */
	for (size_t done = 0; done < size; done += PIPE_BUF, fd = -1) {
		if (!wait_for(worker->channel, POLLOUT, worker->deadline))
			return diagnose(worker);
		if (!packet_send(worker->channel, (const char *)bytes + done,
				 MIN(size - done, PIPE_BUF), fd))
			return diagnose_send(worker);
	}
	return NULL;
}

struct error *worker_send_files(struct worker *worker, const struct descriptors *files)
{
	if (!wait_for(worker->channel, POLLOUT, worker->deadline))
		return diagnose(worker);
	return descriptors_send(worker->channel, files) ? NULL : diagnose_send(worker);
}

struct error *worker_receive_block(struct worker *worker, struct block **block)
{
	uint64_t size;
	if (!receive(worker->channel, &size, sizeof(size), worker->deadline))
		return diagnose(worker);
	if (!size || size > BLOCK_MAX_BYTES)
		return error_new("its parser gave an invalid answer");

	AUTO_FREE void *bytes = malloc((size_t)size);
	if (!bytes)
		return error_new("hotbin ran out of memory for its symbols");
	if (!receive(worker->channel, bytes, (size_t)size, worker->deadline))
		return diagnose(worker);
	return block_create(TAKE(bytes), (size_t)size, block);
}
