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

void hooks_deinit(struct hooks *hooks)
{
	vector_deinit(&hooks->pending);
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

static size_t count_running(const struct hooks *hooks)
{
	size_t count = 0;

	FOR_EACH(delivery, &hooks->pending)
		count += delivery->pid != 0;
	return count;
}

static const struct delivery *oldest_running(const struct hooks *hooks)
{
	FOR_EACH(delivery, &hooks->pending) {
		if (delivery->pid)
			return delivery;
	}
	return NULL;
}

static struct error *offer(struct hooks *hooks, struct delivery *delivery)
{
	const char *session = delivery->session.text;

	/* The directory and the name are positional parameters, so the shell never parses them. */
	AUTO_BUFFER struct buffer script = { 0 };
	buffer_printf(&script, "export HOTBIN_SESSION_DIR=\"$1\"; shift; %s \"$@\"",
		      hooks->command);
	const char *argv[] = { "/bin/sh", "-c", buffer_text(&script), "sh", hooks->directory,
			       session,	  NULL };
	TRY(buffer_check(&script));

	pid_t pid;
	int failure = spawn(argv, &pid);
	if (failure)
		message_error(error_errno(failure, "cannot run --on-rotate for %s", session));
	else
		delivery->pid = pid;
	return NULL;
}

/* The sessions take turns, so that one which always fails does not hold up the rest. */
static struct error *retry_next(struct hooks *hooks)
{
	struct delivery *next = NULL;

	FOR_EACH(delivery, &hooks->pending) {
		if (delivery->pid && delivery->is_retry)
			return NULL;
		if (!delivery->pid && (!next || (next->number <= hooks->last_retried &&
						 delivery->number > hooks->last_retried)))
			next = delivery;
	}
	if (!next || count_running(hooks) == HOOKS_MAX_RUNNING)
		return NULL;
	next->is_retry = true;
	hooks->last_retried = next->number;
	return offer(hooks, next);
}

struct error *hooks_start(struct hooks *hooks, const char *session)
{
	if (!hooks->command)
		return NULL;
	TRY(retry_next(hooks));

	struct delivery delivery = { .number = ++hooks->finished_sessions };
	snprintf(delivery.session.text, sizeof(delivery.session.text), "%s", session);
	TRY(vector_push(&hooks->pending, delivery));
	if (count_running(hooks) < HOOKS_MAX_RUNNING)
		return offer(hooks, &hooks->pending.items[hooks->pending.count - 1]);
	message("--on-rotate is put off for %s: it is still running for %d earlier sessions",
		session, HOOKS_MAX_RUNNING);
	return NULL;
}

struct error *hooks_reap(struct hooks *hooks, bool *has_reaped)
{
	size_t kept = 0;

	*has_reaped = false;
	FOR_EACH(delivery, &hooks->pending) {
		int status = 0;
		if (delivery->pid && waitpid(delivery->pid, &status, WNOHANG) != 0) {
			*has_reaped = true;
			if (!status)
				continue;
			delivery->pid = 0;
			message("--on-rotate failed for %s, with %s %d", delivery->session.text,
				WIFEXITED(status) ? "status" : "signal",
				WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
		}
		hooks->pending.items[kept++] = *delivery;
	}

	bool has_delivered = kept < hooks->pending.count;
	hooks->pending.count = kept;
	return has_delivered ? retry_next(hooks) : NULL;
}

void hooks_drop_removed(struct hooks *hooks, int directory, const char *remover)
{
	size_t kept = 0;

	FOR_EACH(delivery, &hooks->pending) {
		const char *session = delivery->session.text;
		if (delivery->pid || faccessat(directory, session, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			hooks->pending.items[kept++] = *delivery;
		else
			message("%s removed %s, which --on-rotate never delivered", remover,
				session);
	}
	hooks->pending.count = kept;
}

uint64_t hooks_sessions_needed(const struct hooks *hooks)
{
	const struct delivery *oldest = oldest_running(hooks);
	return oldest ? hooks->finished_sessions - oldest->number + 1 : 0;
}

struct error *hooks_await(struct hooks *hooks)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + TIMEOUT;

	while (oldest_running(hooks) && clock_now(CLOCK_MONOTONIC) < deadline) {
		bool has_reaped;
		TRY(hooks_reap(hooks, &has_reaped));
		if (!has_reaped)
			nanosleep(&(struct timespec){ .tv_nsec = 5 * MILLISECOND }, NULL);
	}
	return NULL;
}

void hooks_report(const struct hooks *hooks)
{
	FOR_EACH(delivery, &hooks->pending)
		message(delivery->pid ? "--on-rotate is still running for %s; not waiting for it"
				      : "--on-rotate has not delivered %s, which stays on disk",
			delivery->session.text);
}
