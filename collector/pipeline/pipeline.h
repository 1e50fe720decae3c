// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * From decoded records to a session file: order by time, follow processes and mappings, name, count
 * and write. Its memory does not grow with the length of a run. One thread drives it.
 */
#pragma once

#include "collector/pipeline/deferred_samples.h"
#include "collector/pipeline/filter.h"
#include "collector/pipeline/metadata.h"
#include "collector/pipeline/stacks.h"
#include "collector/pipeline/tasks.h"
#include "libsession/writer.h"

/* What these point to must outlive the pipeline. */
struct pipeline_options {
	const struct run_metadata *metadata;
	struct kernel *kernel;			 /* may be NULL */
	struct recorded_kernel *recorded_kernel; /* for an import, in its place */
	struct image_finder finder;		 /* likewise */
	const struct cpu *cpu; /* as in struct stacks; the setting's RUN_STACKS asks for them */
	struct filter *filter; /* may be NULL */
	bool is_live;	       /* the processes run here and now, so /proc can fill gaps */
	size_t table_bytes;    /* the tables start afresh at this size; 0 for the default */
};

/* It must stay in place. */
struct pipeline {
	struct pipeline_options options;
	struct ordered_events order;
	uint64_t time;	  /* of the latest record that was used */
	uint64_t present; /* a recent reading of the clock */
	struct process_table processes;
	struct symbolizer symbolizer;
	struct stacks stacks;
	struct deferred_samples deferred;
	struct tasks tasks;
	bool has_duplicates; /* a source sets this if it may: see tasks_is_duplicate() */
	VECTOR(event_id) event_ids;
	frame_id idle_frame; /* the latest in which a CPU was found idle, or 0 */

	struct string_pool notes;

	/* A source may add to its tallies. */
	struct profile profile;
	uint64_t profile_began;
	struct session_writer writer;

	/* Of all that has been written. */
	struct profile_totals totals;
	uint64_t stats[STAT_KINDS];
	uint64_t earlier_bytes; /* in the files before the present one */
};

/* `fd` is as for a session_writer. The pipeline needs pipeline_deinit() after a failure too. */
MUST_CHECK struct error *pipeline_init(struct pipeline *pipeline, struct pipeline_options options,
				       int fd);
void pipeline_deinit(struct pipeline *pipeline);

/*
 * For a live record, before it is added. One with a time in the future would never get its turn,
 * and would keep the memory of all later records from being reused. It gets the earliest turn.
 */
void pipeline_correct_time(struct pipeline *pipeline, struct record *record);

/* Takes a record, in any order. A mapping's file is opened now, while its process may live. */
MUST_CHECK struct error *pipeline_add(struct pipeline *pipeline, const struct record *record);

/* Gives the build id of a mapping record's file, or one of size 0. */
MUST_CHECK struct error *pipeline_find_build_id(struct pipeline *pipeline,
						const struct record *record, struct build_id *id);

/* Uses the records up to `flush_time`. Any such record that is added afterwards counts as late. */
MUST_CHECK struct error *pipeline_advance(struct pipeline *pipeline, uint64_t flush_time);

/* The first to arrive of the records that still wait, or NULL. Older ones' memory may be reused. */
const struct record *pipeline_oldest(const struct pipeline *pipeline);

/* Call it when events have been added to the setting. */
MUST_CHECK struct error *pipeline_reread_metadata(struct pipeline *pipeline);

/* Stores a remark for every report of the run to show. */
MUST_CHECK struct error *pipeline_add_note(struct pipeline *pipeline, const char *text);

/* Writes what has been counted so far. */
MUST_CHECK struct error *pipeline_flush(struct pipeline *pipeline);

/* Uses every record that still waits, and ends the run. */
MUST_CHECK struct error *pipeline_finish(struct pipeline *pipeline);

/* Ends the run with what has been counted so far. Records that wait are kept for the next file. */
MUST_CHECK struct error *pipeline_end_file(struct pipeline *pipeline);

/* After pipeline_end_file(): goes on in a file that owes nothing to the last. */
MUST_CHECK struct error *pipeline_begin_file(struct pipeline *pipeline, int fd);
