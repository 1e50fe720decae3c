// SPDX-License-Identifier: GPL-3.0-or-later
/* Loads the agent into running JVMs. It has its own thread, so a slow JVM stalls no recording. */
#pragma once

#include "collector/jit/agent.h"

struct attacher;

/* `agent` must outlive it. */
MUST_CHECK struct error *attacher_start(const struct agent *agent, struct attacher **attacher);

/* Stops the agents and removes their files. Takes NULL too. */
void attacher_stop(struct attacher *attacher);

/* Queues a process that may be a JVM, or is about to become one. */
MUST_CHECK struct error *attacher_offer(struct attacher *attacher, uint32_t pid);

/* Gives the next failure to report, or NULL. */
MUST_CHECK struct error *attacher_next_failure(struct attacher *attacher);
