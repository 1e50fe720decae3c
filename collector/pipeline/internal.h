// SPDX-License-Identifier: GPL-3.0-or-later
/* The state of a pipeline, for the files that implement pipeline.h and for no others. */
#pragma once

#include "collector/pipeline/deferred_samples.h"
#include "collector/pipeline/options.h"
#include "collector/pipeline/ordered_events.h"
#include "collector/pipeline/session_stream.h"
#include "collector/pipeline/stopped_threads.h"
#include "collector/pipeline/waiting_samples.h"
#include "collector/pipeline/wall_clock.h"

struct pipeline {
	struct pipeline_options options;
	struct ordered_events queue;
	uint64_t flush_time;
	uint64_t time;	  /* of the latest record that was processed */
	uint64_t present; /* a cached reading of CLOCK_MONOTONIC */
	bool has_duplicates;
	uint64_t runtimes_synced_at;
	uint64_t runtimes_expected_until; /* 0 if none is expected */
	uint64_t low_latency_until;	  /* see pipeline_needs_low_latency() */

	struct process_table processes;
	struct tasks tasks;
	struct code_cache code_cache;
	struct stack_tops stack_tops;
	struct symbolizer symbolizer;
	struct resolver *resolver;
	struct waiting_samples waiting;
	struct deferred_samples deferred;
	struct stopped_threads stopped;
	struct session_stream session;
	struct timeline timeline;
	struct wall_clock *wall; /* NULL unless the event is an EVENT_WALL */
};

static inline struct image_cache *pipeline_images(struct pipeline *pipeline)
{
	return &pipeline->processes.mappings.images;
}

static inline bool pipeline_wants_stacks(const struct pipeline *pipeline)
{
	return pipeline->options.metadata->run.flags & RUN_STACKS;
}

/* In records.c. */
MUST_CHECK struct error *pipeline_process_records(struct pipeline *pipeline, uint64_t flush_time);

/* In samples.c. Counts the sample, or sets it aside until its images are loaded. */
MUST_CHECK struct error *pipeline_process_sample(struct pipeline *pipeline,
						 const struct record *record,
						 struct counted_sample *counted);

/*
 * In runtime_probe.c. Sets *awaited if the thread's process is likely to have a runtime in an image
 * that is not loaded yet.
 */
MUST_CHECK struct error *pipeline_open_runtimes(struct pipeline *pipeline,
						const struct thread *thread,
						struct image **awaited);

/* Accounts for what a resolved sample lacks, and notes the problems that runtimes had with it. */
MUST_CHECK struct error *pipeline_check_runtimes(struct pipeline *pipeline,
						 const struct record *record,
						 const struct thread *thread,
						 const struct resolved_sample *resolved);

/* In runtime_sync.c. Starts loading a mapping's image if it is likely to hold a runtime. */
MUST_CHECK struct error *pipeline_prefetch_runtime(struct pipeline *pipeline,
						   const struct mapping *mapping);

/* Has pipeline_poll_runtimes() open those of the thread's process, without waiting for a sample. */
MUST_CHECK struct error *pipeline_expect_runtimes(struct pipeline *pipeline, uint32_t tid);

/* Opens the runtimes whose images have been loaded, and calls their `sync`, if that is due. */
MUST_CHECK struct error *pipeline_sync_runtimes(struct pipeline *pipeline);

/* Calls `sync` for one process, before its sample is resolved. */
MUST_CHECK struct error *pipeline_sync_for_sample(struct pipeline *pipeline,
						  const struct process_runtimes *runtimes,
						  const struct record *record);

/* In samples.c. Counts the waiting samples whose images have been loaded meanwhile. */
MUST_CHECK struct error *pipeline_poll_images(struct pipeline *pipeline);

/* Blocks until no sample waits. */
MUST_CHECK struct error *pipeline_await_images(struct pipeline *pipeline);
