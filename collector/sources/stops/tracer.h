// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A thread of the collector's that traces one process, and reads the stack of each of its threads
 * at random intervals of that thread's CPU time.
 *
 * Each thread gets a timer that counts only user mode, and sends it SIGURG. The kernel stops a
 * traced thread before it delivers a signal, and the tracer discards this one. So the thread stops
 * exactly where it was running, and never inside a system call. If the collector dies, the timers
 * go with it, and a SIGURG that was on its way is ignored by default. Only a thread that blocks
 * SIGURG can notice it.
 */
#pragma once

#include "collector/pipeline/record.h"
#include "libstack/runtimes/interpreter.h"

/* Of one process. Each takes a descriptor. */
enum {
	MAX_TRACED_THREADS = 512
};

struct tracer_options {
	uint32_t pid;
	const char *program; /* what the process must still be running; it is copied */
	uint64_t period;     /* the mean, in nanoseconds */
	size_t max_stack_bytes;
	bool is_enabled;

	/* These are called on the tracer's thread, and take ownership of their last argument. */
	void (*on_stop)(void *context, struct task_ids ids, struct snapshot *snapshot);
	void (*on_problem)(void *context, struct error *problem);
	void *context;
};

struct tracer;

/* Call it once, before any tracer is created. It installs a handler for SIGURG. */
void tracer_prepare_signals(void);

/*
 * Waits up to a second until the process is traced, so that a recording does not begin before its
 * stops. Takes ownership of `frames`, even on failure.
 */
MUST_CHECK struct error *tracer_create(const struct tracer_options *options,
				       struct frame_reader *frames, struct tracer **tracer);

/* Detaches from the process, without waking any of its threads. */
void tracer_destroy(struct tracer *tracer);

/* A tracer ends by itself when its process exits or calls exec. */
bool tracer_has_ended(const struct tracer *tracer);

/* Whether a thread is holding up a stop by blocking its signal, or held up a recent one. */
bool tracer_has_blocked_stop(struct tracer *tracer);

void tracer_set_enabled(struct tracer *tracer, bool is_enabled);
