// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Runs the command of --on-rotate for each finished session, without holding up the next. A session
 * is delivered once its command has succeeded. The others are offered again, one at a time.
 */
#pragma once

#include <sys/types.h>

#include "libsession/rotation.h"

enum {
	HOOKS_MAX_RUNNING = 16
};

struct delivery {
	struct rotation_name session;
	uint64_t number; /* counts the finished sessions from 1 */
	pid_t pid;	 /* of its command, or 0 while none runs */
	bool is_retry;
};

struct hooks {
	const char *command; /* NULL for none */
	const char *directory;
	uint64_t finished_sessions;
	uint64_t last_retried;		 /* a delivery's number */
	VECTOR(struct delivery) pending; /* the oldest first */
};

/* The strings must outlive the hooks. */
void hooks_init(struct hooks *hooks, const char *command, const char *directory);
void hooks_deinit(struct hooks *hooks);

/*
 * Offers a new session, and again one that was not delivered. A command that cannot be started is
 * reported, and the recording goes on.
 */
MUST_CHECK struct error *hooks_start(struct hooks *hooks, const char *session);

/* Reaps finished commands and reports failures. A success leads to the next retry. */
MUST_CHECK struct error *hooks_reap(struct hooks *hooks, bool *has_reaped);

/* Gives up on the sessions that are no longer in `directory`, and says that `remover` took them. */
void hooks_drop_removed(struct hooks *hooks, int directory, const char *remover);

/* How many of the newest finished sessions --keep must spare, because commands still use them. */
uint64_t hooks_sessions_needed(const struct hooks *hooks);

/* Waits for all running commands, with a timeout. */
MUST_CHECK struct error *hooks_await(struct hooks *hooks);

/* Says which sessions are left undelivered. */
void hooks_report(const struct hooks *hooks);
