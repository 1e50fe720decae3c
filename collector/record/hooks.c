// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/hooks.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/buffer.h"
#include "libbase/clock.h"
#include "libbase/message.h"

#define TIMEOUT (30 * SECOND)

void hooks_init(struct hooks *hooks, const char *command, const char *directory)
{
	*hooks = (struct hooks){ .command = command, .directory = directory };
}

/*
 * Returns an errno value. The command gets its own process group, so that Ctrl-C does not interrupt
 * an upload.
 */
static int spawn(const char *const *argv, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

	int failure =
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	if (!failure)
		failure = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv,
				      environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return failure;
}

struct error *hooks_start(struct hooks *hooks, const char *session)
{
	if (!hooks->command)
		return NULL;
	hooks->finished_sessions++;
	if (hooks->count == HOOKS_MAX_RUNNING) {
		message("--on-rotate is skipped for %s: it is still running for %d earlier "
			"sessions",
			session, HOOKS_MAX_RUNNING);
		return NULL;
	}

	/* The directory and the name are positional parameters, so the shell never parses them. */
	AUTO_BUFFER struct buffer script = { 0 };
	buffer_printf(&script, "export HOTBIN_SESSION_DIR=\"$1\"; shift; %s \"$@\"",
		      hooks->command);
	const char *argv[] = { "/bin/sh", "-c", buffer_text(&script), "sh", hooks->directory,
			       session,	  NULL };
	TRY(buffer_check(&script));

	struct running_hook *hook = &hooks->running[hooks->count];
	hook->number = hooks->finished_sessions;
	snprintf(hook->session, sizeof(hook->session), "%s", session);
	int failure = spawn(argv, &hook->pid);
	if (failure)
		message_error(error_errno(failure, "cannot run --on-rotate for %s", session));
	else
		hooks->count++;
	return NULL;
}

bool hooks_reap(struct hooks *hooks)
{
	size_t before = hooks->count;

	hooks->count = 0;
	for (const struct running_hook *hook = hooks->running; hook < hooks->running + before;
	     hook++) {
		int status = 0;
		if (waitpid(hook->pid, &status, WNOHANG) == 0)
			hooks->running[hooks->count++] = *hook;
		else if (status)
			message("--on-rotate failed for %s, with %s %d", hook->session,
				WIFEXITED(status) ? "status" : "signal",
				WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	}
	return hooks->count < before;
}

uint64_t hooks_sessions_needed(const struct hooks *hooks)
{
	return hooks->count ? hooks->finished_sessions - hooks->running[0].number + 1 : 0;
}

void hooks_await(struct hooks *hooks)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIMEOUT;

	for (hooks_reap(hooks); hooks->count && clock_now(CLOCK_MONOTONIC) < deadline;
	     hooks_reap(hooks))
		nanosleep(&(struct timespec){ .tv_nsec = 5 * MILLISECOND }, NULL);
	if (hooks->count)
		message("--on-rotate is still running for %s; not waiting for it",
			hooks->running[0].session);
}
