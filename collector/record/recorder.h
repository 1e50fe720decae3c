// SPDX-License-Identifier: GPL-3.0-or-later
/* One live recording: the events, the drain, the pipeline and the session, joined up. */
#pragma once

#include "collector/jit/runtimes.h"
#include "collector/pipeline/pipeline.h"
#include "collector/record/hooks.h"
#include "collector/record/metadata_storage.h"
#include "collector/sources/rings/losses.h"
#include "collector/sources/rings/raw.h"
#include "libsession/rotation.h"

/* It must stay in place. */
struct recorder {
	const struct record_options *options;
	struct runtimes *runtimes; /* NULL without --jit */
	struct event_list events;
	struct session_output output;
	struct kernel *kernel;
	struct metadata_storage description;
	char *vmlinux; /* its absolute path, or NULL */
	cpu_vector cpus;
	cpu_vector online;
	struct filter filter;
	struct sampler sampler;
	struct drain drain;
	struct loss_meter losses;
	struct pipeline pipeline;
	struct raw_file raw; /* closed unless the options ask for it */
	struct hooks hooks;
	struct rotation rotation; /* when rotating */

	uint64_t running_before; /* sampler_running_time() when attaching was done */
	bool is_sampling;
	bool targets_are_gone; /* those of --pid */

	/* On CLOCK_MONOTONIC. */
	uint64_t began;
	uint64_t flush_time;
	uint64_t flushed_at;
	uint64_t counted_at;
	uint64_t checked_at;
	uint64_t switched_at; /* 0 if never */
};

#define RECORDER_CLOSED     \
	((struct recorder){ \
		.output = SESSION_OUTPUT_CLOSED, .drain = DRAIN_CLOSED, .raw = RAW_FILE_CLOSED })

/*
 * Starts sampling the targets, or gets ready for the command `pid` to exec. No earlier session or
 * raw file is touched yet. The recorder needs recorder_deinit() after a failure too.
 */
MUST_CHECK struct error *recorder_init(struct recorder *recorder,
				       const struct record_options *options,
				       struct runtimes *runtimes, int pid);

/* May be called more than once. */
void recorder_deinit(struct recorder *recorder);

/* The target runs: makes the new session the current one. */
MUST_CHECK struct error *recorder_begin(struct recorder *recorder);

/* Readable when recorder_work() has something to do, which is several times a second. */
static inline int recorder_fd(const struct recorder *recorder)
{
	return recorder->drain.ready_fd;
}

MUST_CHECK struct error *recorder_work(struct recorder *recorder);

/* Pauses or resumes. Mappings and tasks are followed all the while. */
void recorder_sample(struct recorder *recorder, bool is_on);

/* Ends the session, and goes on in a new one with no gap. */
MUST_CHECK struct error *recorder_rotate(struct recorder *recorder);

/* Stops sampling, and leaves a whole session. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder);
