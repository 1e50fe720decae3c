// SPDX-License-Identifier: GPL-3.0-or-later
/* One live recording. It connects a source to the session files, and runs the periodic work. */
#pragma once

#include "collector/jit/support.h"
#include "collector/record/cpu_usage.h"
#include "collector/record/sessions.h"
#include "collector/record/setup.h"

/* A recorder must not be moved, because its members point to each other. */
struct recorder {
	const struct record_options *options;
	struct jit_support *jit; /* NULL without --jit */
	struct record_setup setup;
	struct sessions sessions;
	struct source *source;
	cpu_vector online;
	bool is_sampling;
	bool is_flush_due;

	/* On CLOCK_MONOTONIC. */
	uint64_t began;
	uint64_t flushed_at;
	uint64_t counted_at;	/* the duration has been counted up to here */
	struct cpu_usage usage; /* at that time */
};

#define RECORDER_CLOSED ((struct recorder){ .sessions = SESSIONS_CLOSED })

/*
 * Starts sampling the targets, or gets ready for the command `pid` to exec. No earlier session or
 * raw file is touched yet. The recorder needs recorder_deinit() after a failure too.
 */
MUST_CHECK struct error *recorder_init(struct recorder *recorder,
				       const struct record_options *options,
				       struct jit_support *jit, int pid);

/* May be called more than once. */
void recorder_deinit(struct recorder *recorder);

/* Call this once the target is running. It makes the new session the current one. */
MUST_CHECK struct error *recorder_begin(struct recorder *recorder);

/* Readable when recorder_poll() has something to do, which is several times a second. */
static inline int recorder_fd(const struct recorder *recorder)
{
	return recorder->source->ready_fd;
}

MUST_CHECK struct error *recorder_poll(struct recorder *recorder);

/* Pauses or resumes sampling. Sideband records are still processed during a pause. */
MUST_CHECK struct error *recorder_set_sampling(struct recorder *recorder, bool is_on);

/* Ends the session, and goes on in a new one with no gap. */
MUST_CHECK struct error *recorder_rotate(struct recorder *recorder);

/* Stops sampling, and completes the session file. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder);
