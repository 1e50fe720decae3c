// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Decides from /proc whether a process is a HotSpot JVM that can be attached to. Attaching sends
 * SIGQUIT, which kills most other programs and makes an unprepared JVM print a thread dump. So a
 * process is left alone if there is any doubt.
 */
#pragma once

#include "collector/jit/credentials.h"
#include "libmaps/procfs.h"

enum jvm_state {
	JVM_ABSENT,	/* the process is no JVM, or has ended */
	JVM_PUBLISHING, /* it runs the agent already */
	JVM_STOPPED,
	JVM_NO_TMP,   /* its /tmp cannot be opened, as is also the case while it exits */
	JVM_STARTING, /* or it shows no sign of handling SIGQUIT */
	JVM_OPAQUE,   /* its hsperfdata file, which has the attach flag, is unreadable */
	JVM_CLOSED,   /* attaching is disabled */
	JVM_READY,
};

struct jvm {
	uint32_t pid;
	int pidfd;

	/* As of the last jvm_inspect(). */
	uint32_t own_pid;	 /* in its own namespace */
	struct credentials user; /* its effective ids */
	int tmp;
	int tmp_errnum;	      /* why `tmp` is -1 */
	bool has_started;     /* as far as can be told */
	char agent[PATH_MAX]; /* the path that it has loaded the agent from, or "" */
};

/* Opens a pidfd, so that a later process with the same pid is not mistaken for it. Sets errno. */
MUST_CHECK bool jvm_init(struct jvm *jvm, uint32_t pid);
void jvm_deinit(struct jvm *jvm);

MUST_CHECK struct error *jvm_inspect(struct jvm *jvm, enum jvm_state *state);

bool jvm_has_ended(const struct jvm *jvm);

/* Whether a mapped file is the JVM's library. */
bool jvm_is_library(const char *path);
