// SPDX-License-Identifier: GPL-3.0-or-later
/* Runs the command of --on-rotate for each finished session, without holding up the next. */
#pragma once

#include <sys/types.h>

#include "libsession/rotation.h"

enum {
	HOOKS_MAX_RUNNING = 16
};

struct running_hook {
	pid_t pid;
	uint64_t number;
	char session[ROTATION_NAME_SIZE];
};

struct hooks {
	const char *command; /* NULL for none */
	const char *directory;
	uint64_t finished_sessions;
	struct running_hook running[HOOKS_MAX_RUNNING]; /* the oldest first */
	size_t count;
};

/* The strings must outlive the hooks. */
void hooks_init(struct hooks *hooks, const char *command, const char *directory);

/* A command that cannot be started is reported, and the recording goes on. */
MUST_CHECK struct error *hooks_start(struct hooks *hooks, const char *session);

/* Reaps finished commands and reports failures. Returns whether any has finished. */
bool hooks_reap(struct hooks *hooks);

/* How many of the newest finished sessions --keep must spare, because commands still use them. */
uint64_t hooks_sessions_needed(const struct hooks *hooks);

/* Waits for all running commands, with a timeout. */
void hooks_await(struct hooks *hooks);
