// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * hotbin-parse: parses ELF files for the collector, without privileges. This process only forks a
 * worker for each file, so what one file does to its worker reaches no other. See protocol.h.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/packet.h"
#include "libimage/helper/sandbox.h"
#include "libimage/helper/worker.h"

enum {
	CONTROL,
	CHILD_SIGNALS,
	FIRST_WORKER,
	SLOTS = 64, /* far more than the collector runs at once */
};

struct server {
	struct helper_greeting confinement;
	struct pollfd polled[SLOTS]; /* for a worker, its status socket */
	pid_t workers[SLOTS];
};

static int run_worker(struct server *server, pid_t helper, int channel)
{
	for (size_t slot = 0; slot < SLOTS; slot++)
		file_close(&server->polled[slot].fd);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != helper)
		return WORKER_EXIT_NOT_STARTED;
	return worker_run(channel, server->confinement);
}

/* If the collector has hung up, the next poll() shows that. */
static bool notify(int socket, const void *bytes, size_t size)
{
	return packet_send(socket, bytes, size, -1);
}

static void report_end(struct server *server, size_t slot, int wait_status)
{
	notify(server->polled[slot].fd, &wait_status, sizeof(wait_status));
	file_close(&server->polled[slot].fd);
	server->workers[slot] = 0;
}

/* Returns false once the collector has gone. */
static bool start_worker(struct server *server)
{
	AUTO_DESCRIPTORS struct descriptors sockets = { 0 };
	if (!descriptors_receive(server->polled[CONTROL].fd, &sockets))
		return false;

	size_t slot = FIRST_WORKER;
	while (slot < SLOTS && server->workers[slot])
		slot++;
	if (sockets.count != 2 || slot == SLOTS)
		return true;
	server->polled[slot].fd = sockets.items[--sockets.count];

	pid_t helper = getpid();
	pid_t pid = fork();
	if (pid == 0)
		_exit(run_worker(server, helper, sockets.items[0]));
	server->workers[slot] = pid;
	notify(server->polled[slot].fd, "", 1);
	if (pid < 0)
		report_end(server, slot, W_EXITCODE(WORKER_EXIT_NOT_STARTED, 0));
	return true;
}

static void reap_workers(struct server *server)
{
	struct signalfd_siginfo signal;
	if (read(server->polled[CHILD_SIGNALS].fd, &signal, sizeof(signal)) < 0)
		return;

	int status;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		for (size_t slot = FIRST_WORKER; slot < SLOTS; slot++) {
			if (server->workers[slot] == pid)
				report_end(server, slot, status);
		}
	}
}

static void serve(struct server *server)
{
	/* poll() refuses more entries than RLIMIT_NOFILE, so unused slots at the end stay out. */
	for (nfds_t used = FIRST_WORKER; TEMP_FAILURE_RETRY(poll(server->polled, used, -1)) > 0;) {
		for (size_t slot = FIRST_WORKER; slot < used; slot++) {
			if (server->polled[slot].revents) {
				kill(server->workers[slot], SIGKILL);
				file_close(&server->polled[slot].fd);
			}
		}
		if (server->polled[CHILD_SIGNALS].revents)
			reap_workers(server);
		if (server->polled[CONTROL].revents && !start_worker(server))
			return;
		while (used < SLOTS && server->workers[used])
			used++;
	}
}

/* They were sent to the collector's process group, before this process had left it. */
static void discard_pending_signals(void)
{
	sigset_t all;
	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		continue;
}

int main(void)
{
	struct stat input;
	if (fstat(STDIN_FILENO, &input) < 0 || !S_ISSOCK(input.st_mode)) {
		message(HELPER_NAME " is started by 'hotbin record' and 'hotbin import'");
		return 2;
	}

	discard_pending_signals();
	sigset_t child_signal;
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_SETMASK, &child_signal, NULL);

	struct server server = { 0 };
	for (size_t slot = 0; slot < SLOTS; slot++)
		server.polled[slot] = (struct pollfd){ .fd = -1, .events = POLLIN };
	server.polled[CONTROL].fd = STDIN_FILENO;
	sandbox_close_descriptors();
	server.polled[CHILD_SIGNALS].fd = signalfd(-1, &child_signal, 0);
	if (server.polled[CHILD_SIGNALS].fd < 0)
		return 1;

	server.confinement = sandbox_enter();
	notify(STDIN_FILENO, &server.confinement, sizeof(server.confinement));
	if (helper_is_confined(server.confinement))
		serve(&server);
	/* Exit handlers, such as a sanitizer's, would run into the filter. */
	_exit(0);
}
