// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Loads the agent into one running JVM, by HotSpot's attach mechanism. Every call may block for a
 * few seconds. The JVM's socket and /tmp are used only with the credentials of its user: a JVM in a
 * user namespace accepts no other user, and links in its /tmp then cannot mislead root.
 */
#pragma once

#include "collector/jit/agent.h"
#include "collector/jit/jvm.h"
#include "collector/jit/tmpdir.h"

struct jvm_attachment {
	struct jvm jvm;
	struct tmpdir tmpdir; /* in the JVM's /tmp */
	bool has_trigger;     /* the file that tells the JVM what our SIGQUIT means */
	bool may_be_writing;  /* the agent has been asked to start writing */
};

/* Sets errno on failure. */
MUST_CHECK bool jvm_attachment_init(struct jvm_attachment *attachment, uint32_t pid);

/* Whether the JVM listens already, so that it needs no signal. */
MUST_CHECK struct error *jvm_attachment_check_listener(const struct jvm_attachment *attachment,
						       bool *is_listening);

/* Makes the JVM listen. Only for one that jvm_inspect() has just found to be JVM_READY. */
MUST_CHECK struct error *jvm_attachment_start_listener(struct jvm_attachment *attachment);

MUST_CHECK struct error *jvm_attachment_begin(struct jvm_attachment *attachment,
					      const struct agent *agent);

/* Stops the agent. Even if that fails, it goes on to remove the files and release the rest. */
MUST_CHECK struct error *jvm_attachment_end(struct jvm_attachment *attachment);
