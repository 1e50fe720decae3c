// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/command.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libbase/tree_walk.h"
#include "report/screen/save.h"

/* Short sessions keep the window's memory small, and together they hold ten minutes. */
#define ROTATE_OPTION "--rotate=15"
#define KEEP_OPTION "--keep=41"

enum {
	STOP_MILLISECONDS = 3000,
};

/* A collector that fails says this after the cause, and stays until its command ends. */
#define STOPPED_LINE "hotbin: recording " COMMAND_RUNS_ON "\n"

/* The supervisor's own state. */
struct watch {
	const struct supervisor_options *options;
	const char *directory;
	int socket;
	int signals;
	int messages;	 /* the collector's stderr */
	pid_t collector; /* 0 once it has ended */
	struct supervisor_report ending;
	bool has_reported_ending;
};

static void send_report(const struct watch *watch, const struct supervisor_report *report)
{
	send(watch->socket, report, sizeof(*report), MSG_NOSIGNAL);
}

static struct error *spawn(struct watch *watch, const char *const *argv)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(errno, "cannot start the collector");
	AUTO_CLOSE int writer = ends[1];
	watch->messages = ends[0];
	fcntl(watch->messages, F_SETFL, O_NONBLOCK);

	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t none;
	sigemptyset(&none);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, writer, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int failure = posix_spawn(&watch->collector, argv[0], &actions, &attributes, (char **)argv,
				  environ);
	return failure ? error_errno(failure, "cannot run %s", argv[0]) : NULL;
}

/* The collector lies beside this program, both when built and when installed. */
static struct error *start_collector(struct watch *watch)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return error_errno(errno, "cannot find hotbin's own directory");

	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "%.*shotbin-collect", (int)(text_base_name(self) - self), self);
	const char *const fixed[] = { buffer_text(&path), "record",    "--watched",
				      ROTATE_OPTION,	  KEEP_OPTION, "--session-dir",
				      watch->directory };
	TRY(buffer_check(&path));

	AUTO_VECTOR VECTOR(const char *) argv = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(fixed); i++)
		TRY(vector_push(&argv, fixed[i]));
	for (const char *const *word = watch->options->arguments; *word; word++)
		TRY(vector_push(&argv, *word));
	TRY(vector_push(&argv, NULL));
	return spawn(watch, argv.items);
}

static void report_ending(struct watch *watch, int status)
{
	watch->ending.status = status;
	if (!watch->has_reported_ending)
		send_report(watch, &watch->ending);
	watch->has_reported_ending = true;
}

/* Keeps only the end, since a wrapped command may write there without limit. */
static void read_messages(struct watch *watch)
{
	char *text = watch->ending.text;
	char more[sizeof(watch->ending.text) / 2];
	ssize_t got = read(watch->messages, more, sizeof(more));

	if (got == 0)
		file_close(&watch->messages);
	if (got <= 0)
		return;
	size_t kept = MIN(strlen(text), sizeof(watch->ending.text) - 1 - (size_t)got);
	memmove(text, text + strlen(text) - kept, kept);
	*(char *)mempcpy(text + kept, more, (size_t)got) = '\0';

	char *stopped = strstr(text, STOPPED_LINE);
	if (stopped) {
		*stopped = '\0';
		report_ending(watch, STATUS_WRAPPER_FAILED);
	}
}

static void reap(struct watch *watch)
{
	int status;
	if (!watch->collector || waitpid(watch->collector, &status, WNOHANG) <= 0)
		return;

	watch->collector = 0;
	read_messages(watch);
	report_ending(watch, WIFEXITED(status) ? WEXITSTATUS(status)
					       : STATUS_SIGNAL_BASE + WTERMSIG(status));
}

static void save(const struct watch *watch)
{
	const char *target = watch->options->save_directory;
	struct supervisor_report report = { .kind = REPORT_SAVE };
	uint64_t samples = 0;
	struct error *err = save_rotated_sessions(watch->directory, target, &samples);

	if (err)
		snprintf(report.text, sizeof(report.text), "Not saved: %s", err->message);
	else
		snprintf(report.text, sizeof(report.text),
			 "Saved %" PRIu64 " samples in %s/current", samples, target);
	error_destroy(err);
	send_report(watch, &report);
}

/* Returns once `top` has gone, or we are told to end, and the collector has ended too. */
static void watch_over(struct watch *watch)
{
	for (bool is_stopping = false; !is_stopping || watch->collector;) {
		struct pollfd watched[] = {
			{ .fd = is_stopping ? -1 : watch->socket, .events = POLLIN },
			{ .fd = watch->signals, .events = POLLIN },
			{ .fd = watch->messages, .events = POLLIN },
		};
		struct signalfd_siginfo signal = { .ssi_signo = SIGCHLD };
		char request;

		poll(watched, ARRAY_COUNT(watched), -1);
		if (watched[2].revents)
			read_messages(watch);
		if (watched[1].revents && read(watch->signals, &signal, sizeof(signal)) > 0)
			reap(watch);

		bool has_request = watched[0].revents && recv(watch->socket, &request, 1, 0) > 0;
		if (has_request)
			save(watch);
		if (signal.ssi_signo == SIGCHLD && (has_request || !watched[0].revents))
			continue;
		is_stopping = true;
		if (watch->collector)
			kill(watch->collector, SIGTERM);
	}
}

static void remove_directory(const char *path)
{
	AUTO_CLOSE int top = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	error_destroy(tree_remove_content(top, 1));
	rmdir(path);
}

static struct error *detach(struct watch *watch)
{
	static const int taken[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_COUNT(taken); i++)
		sigaddset(&set, taken[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	watch->signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (watch->signals < 0 || setsid() < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0)
		return error_errno(errno, "cannot leave the terminal");
	return NULL;
}

static void supervise(struct watch watch)
{
	struct error *err = detach(&watch);
	if (!err)
		err = start_collector(&watch);
	if (err) {
		snprintf(watch.ending.text, sizeof(watch.ending.text), "hotbin: %s\n",
			 err->message);
		report_ending(&watch, EXIT_FAILURE);
		error_destroy(err);
	} else {
		watch_over(&watch);
	}
	remove_directory(watch.directory);
}

struct error *supervisor_start(struct supervisor *supervisor,
			       const struct supervisor_options *options)
{
	const char *parent = getenv("TMPDIR");
	parent = parent && *parent ? parent : P_tmpdir;
	snprintf(supervisor->directory, sizeof(supervisor->directory), "%s/hotbin-top-XXXXXX",
		 parent);
	if (!mkdtemp(supervisor->directory))
		return error_hint(error_errno(errno, "cannot make a directory in %s", parent),
				  "set TMPDIR to one that has room for ten minutes of samples");

	int ends[2] = { -1, -1 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0)
		supervisor->pid = fork();
	if (ends[0] >= 0 && supervisor->pid == 0) {
		close(ends[0]);
		supervise((struct watch){ options, supervisor->directory, ends[1], .messages = -1,
					  .ending.kind = REPORT_ENDED });
		_exit(EXIT_SUCCESS);
	}

	struct error *err =
		supervisor->pid > 0 ? NULL : error_errno(errno, "cannot start the collector");
	supervisor->socket = ends[0];
	file_close(&ends[1]);
	if (err)
		rmdir(supervisor->directory);
	return err;
}

struct supervisor_report supervisor_read(const struct supervisor *supervisor)
{
	struct supervisor_report report = { .kind = REPORT_NOTHING };

	if (poll(&(struct pollfd){ .fd = supervisor->socket, .events = POLLIN }, 1, 0) > 0 &&
	    recv(supervisor->socket, &report, sizeof(report), 0) != sizeof(report))
		return (struct supervisor_report){
			REPORT_ENDED, EXIT_FAILURE,
			"hotbin: the collector's supervisor was killed\n"
		};
	return report;
}

void supervisor_request_save(const struct supervisor *supervisor)
{
	send(supervisor->socket, "s", 1, MSG_NOSIGNAL);
}

void supervisor_stop(struct supervisor *supervisor)
{
	/* Unlike close(), this has its effect even if a broker holds a copy of the socket. */
	if (supervisor->pid > 0 && shutdown(supervisor->socket, SHUT_WR) == 0 &&
	    poll(&(struct pollfd){ .fd = supervisor->socket }, 1, STOP_MILLISECONDS) > 0)
		waitpid(supervisor->pid, NULL, 0);
	file_close(&supervisor->socket);
}
