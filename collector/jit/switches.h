// SPDX-License-Identifier: GPL-3.0-or-later
/* The environment that makes runtimes publish their code, and whose wish each of their files is. */
#pragma once

#include "libbase/buffer.h"

/* What runtimes write outside the directory that we give them. */
enum litter_kind {
	LITTER_NODE_DUMP = 1 << 0,
	LITTER_NODE_LOGS = 1 << 1,
	LITTER_NODE_MAP = 1 << 2,
	LITTER_PYTHON_MAP = 1 << 3,
};

/* Our own environment stays as it is, so that the command of --on-rotate leaves no litter. */
struct switches {
	struct buffer block;	    /* the variables, each with its NUL, as in /proc */
	VECTOR(char *) environment; /* points into that, and ends with NULL */
};

/*
 * Makes a command's environment from ours, in which the user's own settings win. `agent` is the JVM
 * agent's path, or NULL. It starts as all zeroes, and needs switches_deinit() after a failure too.
 */
MUST_CHECK struct error *switches_init(struct switches *switches, const char *directory,
				       const char *agent);
void switches_deinit(struct switches *switches);

/* Whether a JVM's options can carry this path. */
bool switches_can_carry(const char *path);

/* Gives the kinds of litter that only our switches ask of the command `argv`. */
MUST_CHECK struct error *switches_judge_command(struct switches *switches, const char *const *argv,
						const char *directory, unsigned *kinds);

/* The same for a process, which may be a stranger. Leaves *kinds alone if it has ended. */
MUST_CHECK struct error *switches_judge_process(uint32_t tid, const char *directory,
						unsigned *kinds);
