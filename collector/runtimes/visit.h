// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One stay of the agent in a running JVM, by HotSpot's attach mechanism. Every call may block for a
 * few seconds. Root acts as the JVM's user meanwhile, in the calling thread alone: a JVM in a user
 * namespace admits nobody else, and its /tmp can then hold no trap for root.
 */
#pragma once

#include "collector/runtimes/agent.h"
#include "collector/runtimes/jvm.h"
#include "collector/runtimes/scratch.h"

struct visit {
	struct jvm jvm;
	struct scratch scratch; /* in the JVM's /tmp */
	bool has_trigger;	/* the file that tells the JVM what our SIGQUIT means */
	bool may_be_writing;	/* the agent has been asked to */
};

/* Sets errno on failure. */
MUST_CHECK bool visit_init(struct visit *visit, uint32_t pid);

/* Whether the JVM listens already, so that it needs no signal. */
bool visit_is_invited(const struct visit *visit);

/* Makes the JVM listen. Only for one that jvm_inspect() has just found to be JVM_READY. */
MUST_CHECK struct error *visit_knock(struct visit *visit);

MUST_CHECK struct error *visit_begin(struct visit *visit, const struct agent *agent);

/* Stops the agent. Removes its files and lets go of everything, also if that fails. */
MUST_CHECK struct error *visit_end(struct visit *visit);
