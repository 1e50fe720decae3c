// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One stay of the agent in a running JVM, by HotSpot's attach mechanism. Every call may block for a
 * few seconds. The JVM's socket and /tmp are used only with the credentials of its user: a JVM in a
 * user namespace admits nobody else, and its /tmp can then hold no trap for root.
 */
#pragma once

#include "collector/jit/agent.h"
#include "collector/jit/jvm.h"
#include "collector/jit/scratch.h"

struct visit {
	struct jvm jvm;
	struct scratch scratch; /* in the JVM's /tmp */
	bool has_trigger;	/* the file that tells the JVM what our SIGQUIT means */
	bool may_be_writing;	/* the agent has been asked to */
};

/* Sets errno on failure. */
MUST_CHECK bool visit_init(struct visit *visit, uint32_t pid);

/* Whether the JVM listens already, so that it needs no signal. */
MUST_CHECK struct error *visit_check_listener(const struct visit *visit, bool *is_listening);

/* Makes the JVM listen. Only for one that jvm_inspect() has just found to be JVM_READY. */
MUST_CHECK struct error *visit_knock(struct visit *visit);

MUST_CHECK struct error *visit_begin(struct visit *visit, const struct agent *agent);

/* Stops the agent. Even if that fails, it goes on to remove the files and release the rest. */
MUST_CHECK struct error *visit_end(struct visit *visit);
