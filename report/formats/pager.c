// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/command.h"
#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/text.h"

/* The subcommand finds the inode numbers of the supervisor's files in these variables. */
#define OUTPUT_VARIABLE "HOTBIN_PAGED_OUTPUT"
#define MESSAGES_VARIABLE "HOTBIN_HELD_MESSAGES"

struct supervisor {
	const char *command; /* for the shell, or NULL for less */
	int output[2];	     /* a pipe from the subcommand to the pager */
	int messages;	     /* a file that stands in for a terminal on stderr, or -1 */
	int signals;
	sigset_t original_mask;

	pid_t subcommand;
	pid_t pager; /* 0 unless it is running */
	int pager_status;
	bool is_interrupted;
};

static void supervisor_deinit(struct supervisor *supervisor)
{
	file_close(&supervisor->output[0]);
	file_close(&supervisor->output[1]);
	file_close(&supervisor->messages);
	file_close(&supervisor->signals);
}

static bool is_marked(int fd, const char *variable)
{
	const char *text = getenv(variable);
	uint64_t inode;
	struct stat status;
	return text && text_to_u64(text, 10, &inode) && fstat(fd, &status) == 0 &&
	       status.st_ino == inode;
}

static bool set_number(const char *variable, unsigned long long number)
{
	char text[sizeof("18446744073709551615")];
	snprintf(text, sizeof(text), "%llu", number);
	return setenv(variable, text, true) == 0;
}

static bool mark(int fd, const char *variable)
{
	struct stat status;
	return fstat(fd, &status) == 0 && set_number(variable, status.st_ino);
}

bool pager_reads(int fd)
{
	return is_marked(fd, OUTPUT_VARIABLE);
}

/* Copies to the end of `from`. If `to` is -1 or fails, the rest is read and discarded. */
static void copy_rest(int to, int from)
{
	char bytes[16 * KIB];

	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(from, bytes, sizeof(bytes)))) > 0;) {
		if (to >= 0 && !file_write_all(to, bytes, (size_t)size))
			to = -1;
	}
}

static void move_messages(int to, int messages)
{
	lseek(messages, 0, SEEK_SET);
	copy_rest(to, messages);
	if (ftruncate(messages, 0) == 0)
		lseek(messages, 0, SEEK_SET);
}

void pager_forward_messages(void)
{
	if (is_marked(STDERR_FILENO, MESSAGES_VARIABLE))
		move_messages(STDOUT_FILENO, STDERR_FILENO);
}

/* Returns false if there is to be no pager. */
static bool choose_command(struct supervisor *supervisor)
{
	const char *command = getenv("HOTBIN_PAGER");
	supervisor->command = command ? command : getenv("PAGER");
	if (supervisor->command)
		return *supervisor->command && strcmp(supervisor->command, "cat") != 0;

	/* On a terminal that it cannot drive, less prints a warning and waits for a key. */
	const char *kind = getenv("TERM");
	return kind && *kind && strcmp(kind, "dumb") != 0;
}

/* The signals that the supervisor reads from a descriptor, so that none of them ends it. */
static sigset_t supervised_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
		sigaddset(&set, numbers[i]);
	return set;
}

static bool open_files(struct supervisor *supervisor)
{
	sigset_t signals = supervised_signals();
	bool holds_messages = isatty(STDERR_FILENO);

	supervisor->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	if (holds_messages)
		supervisor->messages = memfd_create("hotbin messages", MFD_CLOEXEC);
	return supervisor->signals >= 0 && (!holds_messages || supervisor->messages >= 0) &&
	       pipe2(supervisor->output, O_CLOEXEC) == 0;
}

/* In the child. After a failure, its output stays on the terminal and no pager starts. */
static void redirect(const struct supervisor *supervisor)
{
	struct winsize size;
	if (!getenv("COLUMNS") && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		set_number("COLUMNS", size.ws_col);
	if (!mark(supervisor->output[1], OUTPUT_VARIABLE) ||
	    dup2(supervisor->output[1], STDOUT_FILENO) < 0)
		return;
	(void)signal(SIGPIPE, SIG_DFL);
	if (supervisor->messages >= 0 && mark(supervisor->messages, MESSAGES_VARIABLE))
		dup2(supervisor->messages, STDERR_FILENO);
}

/*
 * The terminal sends Ctrl-C to all three processes, and the pager decides for itself what it means.
 * A signal from kill(1) reaches only the supervisor, so it is passed on.
 */
static void on_signal(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;
	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return;

	int number = (int)info.ssi_signo;
	if (number == SIGCHLD) {
		if (supervisor->pager &&
		    waitpid(supervisor->pager, &supervisor->pager_status, WNOHANG) != 0)
			supervisor->pager = 0;
		return;
	}
	supervisor->is_interrupted = true;
	if (info.ssi_code == SI_KERNEL)
		return;
	kill(supervisor->subcommand, number);
	if (supervisor->pager)
		kill(supervisor->pager, number);
}

/* Waits until the subcommand writes or ends, and returns whether it wrote. */
static bool await_output(struct supervisor *supervisor)
{
	struct pollfd watched[] = { { .fd = supervisor->output[0], .events = POLLIN },
				    { .fd = supervisor->signals, .events = POLLIN } };

	while (!watched[0].revents) {
		if (poll(watched, ARRAY_COUNT(watched), -1) < 0 && errno != EINTR)
			return true;
		if (watched[1].revents)
			on_signal(supervisor);
	}
	return watched[0].revents & POLLIN;
}

static bool start_pager(struct supervisor *supervisor)
{
	char *command = (char *)supervisor->command;
	char *const less[] = { "less", "-R", NULL };
	char *const simple[] = { "/bin/sh", "-c", command, NULL };

	/* A shell that stays to run a pipeline must outlast Ctrl-C, as the pager in it does. */
	char *const compound[] = { "/bin/sh", "-c",    "trap : INT QUIT; eval \"$1\"",
				   "sh",      command, NULL };
	char *const *words = less;
	if (command)
		words = strpbrk(command, "|;&") ? compound : simple;

	/* Quit if the output fits the screen, show colours, and leave the text on the screen. */
	setenv("LESS", "FRX", false);

	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &supervisor->original_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	return !posix_spawn_file_actions_adddup2(&actions, supervisor->output[0], STDIN_FILENO) &&
	       !posix_spawnp(&supervisor->pager, words[0], &actions, &attributes, words, environ);
}

/* Returns false if the pager is missing or failed, so that the user has not seen the output. */
static bool run_pager(struct supervisor *supervisor)
{
	if (!start_pager(supervisor))
		return false;
	while (supervisor->pager)
		on_signal(supervisor);
	if (!supervisor->pager_status || supervisor->is_interrupted)
		return true;
	message("warning: the pager '%s' failed; set HOTBIN_PAGER, or use 'hotbin --no-pager'",
		supervisor->command ? supervisor->command : "less");
	return false;
}

/* Returns the subcommand's wait status. */
static int supervise(struct supervisor *supervisor, enum paging paging)
{
	file_close(&supervisor->output[1]);
	bool is_paged = await_output(supervisor) && run_pager(supervisor);

	/* With no pager running, a signal may end the supervisor as it would any program. */
	sigprocmask(SIG_SETMASK, &supervisor->original_mask, NULL);
	if (!is_paged || paging == PAGING_FINISH)
		copy_rest(is_paged ? -1 : STDOUT_FILENO, supervisor->output[0]);
	file_close(&supervisor->output[0]);

	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(supervisor->subcommand, &status, 0));
	if (supervisor->messages >= 0)
		move_messages(STDERR_FILENO, supervisor->messages);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE ? 0 : status;
}

/* A shell stops a script only if the program died of Ctrl-C, so an exit status is not enough. */
static int end_like(int status)
{
	if (WIFEXITED(status))
		return WEXITSTATUS(status);

	/* A core dump of the supervisor would replace the subcommand's. */
	if (!WCOREDUMP(status))
		(void)raise(WTERMSIG(status));
	return STATUS_SIGNAL_BASE + WTERMSIG(status);
}

bool pager_supervise(enum paging paging, int *status)
{
	CLEANUP(supervisor_deinit)
	struct supervisor supervisor = { .output = { -1, -1 }, .messages = -1, .signals = -1 };
	if (paging == PAGING_NONE || !isatty(STDOUT_FILENO) || !choose_command(&supervisor) ||
	    !open_files(&supervisor))
		return false;

	/* If SIGCHLD were ignored, the children would leave no exit status. */
	(void)signal(SIGCHLD, SIG_DFL);
	sigset_t signals = supervised_signals();
	sigprocmask(SIG_BLOCK, &signals, &supervisor.original_mask);
	supervisor.subcommand = fork();
	if (supervisor.subcommand > 0) {
		*status = end_like(supervise(&supervisor, paging));
		return true;
	}

	sigprocmask(SIG_SETMASK, &supervisor.original_mask, NULL);
	if (supervisor.subcommand == 0)
		redirect(&supervisor);
	return false;
}
