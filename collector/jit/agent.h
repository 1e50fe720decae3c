// SPDX-License-Identifier: GPL-3.0-or-later
/* The file of the JVMTI agent, and how to copy it to where a JVM can read it. */
#pragma once

#include <limits.h>

#include "libbase/buffer.h"

#define AGENT_NAME "libhotbin-jvmti.so"

struct agent {
	char path[PATH_MAX];
	struct buffer bytes;
};

/* Reads it from beside this program. `agent` starts as all zeroes, and has no bytes on failure. */
MUST_CHECK struct error *agent_find(struct agent *agent);
void agent_deinit(struct agent *agent);

/* Writes a copy called AGENT_NAME, which everyone may read. */
MUST_CHECK struct error *agent_copy(const struct agent *agent, int directory);
