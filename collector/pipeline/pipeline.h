// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns decoded records into a session file. It orders them by time, tracks processes and mappings,
 * resolves each sample to a key, counts the keys, and writes the counts. Its memory use does not
 * grow with the length of a run. It is not thread-safe.
 */
#pragma once

#include "collector/pipeline/options.h"
#include "collector/pipeline/totals.h"

struct pipeline;
struct function_table;
struct stack_tops;
struct off_cpu_thread;

/* `fd` is as for a session_writer. */
MUST_CHECK struct error *pipeline_create(struct pipeline_options options, int fd,
					 struct pipeline **pipeline);

/* Takes NULL too. */
void pipeline_destroy(struct pipeline *pipeline);

const struct pipeline_options *pipeline_get_options(const struct pipeline *pipeline);

/* Records */

/*
 * Call this for a live record before adding it. A record with a timestamp in the future would never
 * be flushed, and would pin the memory of all later records. It gets the earliest time instead.
 */
void pipeline_correct_time(struct pipeline *pipeline, struct record *record);

/* Queues a record, in any order. A mapping's file is opened now, before its process can exit. */
MUST_CHECK struct error *pipeline_add(struct pipeline *pipeline, const struct record *record);

/* Processes the records up to `flush_time`. Any such record that is added afterwards is late. */
MUST_CHECK struct error *pipeline_advance(struct pipeline *pipeline, uint64_t flush_time);

/* The highest flush time so far. */
uint64_t pipeline_flush_time(const struct pipeline *pipeline);

/*
 * Returns the queued record that arrived first, or NULL. The source may reuse the memory of all
 * records that arrived before it.
 */
const struct record *pipeline_oldest(const struct pipeline *pipeline);

/* A flush time that would process about half of the queued records. */
uint64_t pipeline_median_time(const struct pipeline *pipeline);

/* Stores a warning that every report of the run will show. */
MUST_CHECK struct error *pipeline_add_note(struct pipeline *pipeline, const char *text);

/* Turns `problem`, which may be NULL, into a note and frees it. Out of memory is returned. */
MUST_CHECK struct error *pipeline_note_problem(struct pipeline *pipeline, struct error *problem);

/* Adds to a statistic that no record carries, such as the duration. */
void pipeline_add_stat(struct pipeline *pipeline, enum stat_kind stat, uint64_t amount);

/* Call it when events have been added to the metadata. */
MUST_CHECK struct error *pipeline_reread_metadata(struct pipeline *pipeline);

/* For live sources */

/* Reads a running thread, and its process's mappings, from /proc. */
MUST_CHECK struct error *pipeline_attach(struct pipeline *pipeline, struct task_ids ids);

/*
 * Call it after attaching, before the first sample that counts. It opens the runtimes that need a
 * reading from before their samples or a capture with them, and waits a while for their images.
 */
MUST_CHECK struct error *pipeline_await_runtimes(struct pipeline *pipeline);

/* Whether samples are coming whose code has to be read from their process before that exits. */
bool pipeline_needs_low_latency(const struct pipeline *pipeline);

/* Turns on the check for threads that are sampled twice. See tasks_is_duplicate(). */
void pipeline_expect_duplicates(struct pipeline *pipeline);

/* Replaces the content of `pids` with the processes that are known. */
MUST_CHECK struct error *pipeline_list_processes(const struct pipeline *pipeline, pid_vector *pids);

/* Gives the build id of a mapping record's file, or one of size 0. */
MUST_CHECK struct error *pipeline_find_build_id(struct pipeline *pipeline,
						const struct record *record, struct build_id *id);

/*
 * A source captures an interpreter's frames only once it has been told of the process, which takes
 * the interpreter's image. So while this is true, call pipeline_poll_runtimes() often.
 */
bool pipeline_expects_runtimes(const struct pipeline *pipeline);
MUST_CHECK struct error *pipeline_poll_runtimes(struct pipeline *pipeline);

/* Where to define the functions that captured frames refer to, before their samples are added. */
struct function_table *pipeline_functions(struct pipeline *pipeline);

/* Appends the interpreted frames of a sleeping thread, if its process has an interpreter. */
MUST_CHECK struct error *pipeline_read_interpreted(struct pipeline *pipeline, struct task_ids ids,
						   const struct off_cpu_thread *thread,
						   struct buffer *out);

/* Any thread may read these, for as long as the pipeline lasts. */
const struct stack_tops *pipeline_stack_tops(const struct pipeline *pipeline);

/* For sources whose samples come with their frames, as a struct given_stack */

/* Finds or adds a thread. Unless `comm` is NULL, that becomes its name. */
MUST_CHECK struct error *pipeline_get_thread(struct pipeline *pipeline, struct task_ids ids,
					     const char *comm, const struct thread **thread);

/* Adds a mapping to an address space that the caller owns, and must release before the pipeline. */
MUST_CHECK struct error *pipeline_map_into(struct pipeline *pipeline,
					   const struct mmap_event *event,
					   struct address_space **space);

/*
 * These return frame ids that are valid until the next pipeline_advance(). `flags` is a set of enum
 * frame_flag.
 */
MUST_CHECK struct error *pipeline_symbolize(struct pipeline *pipeline,
					    const struct process *process,
					    struct runtime_addr address, uint32_t flags,
					    frame_id *frame);
MUST_CHECK struct error *pipeline_define_frame(struct pipeline *pipeline,
					       const struct named_frame *named, frame_id *frame);

struct frame_description {
	enum image_kind image_kind;
	const char *function; /* "" if it has no name */
};

struct frame_description pipeline_describe_frame(const struct pipeline *pipeline, frame_id id);

/* The session */

/* Counts are kept by the second. This is when the one that holds `time` ends, or 0 if unknown. */
uint64_t pipeline_end_of_second(const struct pipeline *pipeline, uint64_t time);

/* Writes what has been counted so far. */
MUST_CHECK struct error *pipeline_flush(struct pipeline *pipeline);

/* Whether wall-clock time waits for an image. One such sample may be all of a thread's time. */
bool pipeline_owes_elapsed_time(const struct pipeline *pipeline);

/* Processes every queued record, waits for the images that samples need, and flushes. */
MUST_CHECK struct error *pipeline_drain(struct pipeline *pipeline);

/* Drains, and ends the run. */
MUST_CHECK struct error *pipeline_finish(struct pipeline *pipeline);

/*
 * Ends the run with what has been counted so far. Queued records, and samples that wait for an
 * image, are kept for the next file. For wall-clock time, it first waits a while for the images.
 */
MUST_CHECK struct error *pipeline_end_file(struct pipeline *pipeline);

/* Call this after pipeline_end_file(). The new file does not depend on earlier ones. */
MUST_CHECK struct error *pipeline_begin_file(struct pipeline *pipeline, int fd);

/* It lasts as long as the pipeline, and changes with each flush. */
const struct pipeline_totals *pipeline_get_totals(const struct pipeline *pipeline);
