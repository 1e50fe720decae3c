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

/*
 * Sets the variables in this process, for a command to inherit. The user's own settings win.
 * `agent` is the JVM agent's path, or NULL.
 */
MUST_CHECK struct error *switches_set(const char *directory, const char *agent);

/* Whether a JVM's options can carry this path. */
bool switches_can_carry(const char *path);

/* Gives the kinds of litter that only our switches ask of the command `argv`, once they are set. */
MUST_CHECK struct error *switches_judge_command(const char *const *argv, const char *directory,
						unsigned *kinds);

/* The same for a process, which may be a stranger. Leaves *kinds alone if it has ended. */
MUST_CHECK struct error *switches_judge_process(uint32_t tid, const char *directory,
						unsigned *kinds);
