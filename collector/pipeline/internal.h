// SPDX-License-Identifier: GPL-3.0-or-later
/* The state of a pipeline, for the files that implement pipeline.h and for no others. */
#pragma once

#include "collector/pipeline/deferred_samples.h"
#include "collector/pipeline/options.h"
#include "collector/pipeline/ordered_events.h"
#include "collector/pipeline/session_stream.h"
#include "collector/pipeline/waiting_samples.h"
#include "collector/pipeline/wall_clock.h"

struct pipeline {
	struct pipeline_options options;
	struct ordered_events queue;
	uint64_t flush_time;
	uint64_t time;	  /* of the latest record that was processed */
	uint64_t present; /* a cached reading of CLOCK_MONOTONIC */
	bool has_duplicates;

	struct process_table processes;
	struct tasks tasks;
	struct code_cache code_cache;
	struct stack_tops stack_tops;
	struct symbolizer symbolizer;
	struct resolver *resolver;
	struct waiting_samples waiting;
	struct deferred_samples deferred;
	struct session_stream session;
	struct wall_clock *wall; /* NULL unless the event is an EVENT_WALL */
};

static inline struct image_cache *pipeline_images(struct pipeline *pipeline)
{
	return &pipeline->processes.mappings.images;
}

/* In records.c. */
MUST_CHECK struct error *pipeline_process_records(struct pipeline *pipeline, uint64_t flush_time);

/* In samples.c. Counts the sample, or sets it aside until its images are loaded. */
MUST_CHECK struct error *pipeline_process_sample(struct pipeline *pipeline,
						 const struct record *record,
						 struct counted_sample *counted);

/*
 * In runtime_probe.c. Sets *awaited if the process is likely to have a runtime in an image that is
 * not loaded yet.
 */
MUST_CHECK struct error *pipeline_open_runtimes(struct pipeline *pipeline,
						struct process_runtimes *runtimes,
						struct image **awaited);
MUST_CHECK struct error *pipeline_note_runtime_problems(struct pipeline *pipeline,
							const struct process_runtimes *runtimes);

/* In samples.c. Counts the waiting samples whose images have been loaded meanwhile. */
MUST_CHECK struct error *pipeline_poll_images(struct pipeline *pipeline);

/* Blocks until no sample waits. */
MUST_CHECK struct error *pipeline_await_images(struct pipeline *pipeline);
