// SPDX-License-Identifier: GPL-3.0-or-later
/* The part of pipeline.h that takes records, and processes them in the order of their times. */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/lookahead.h"
#include "collector/pipeline/pipeline.h"
#include "libbase/clock.h"
#include "libbase/clock_event.h"
#include "libmaps/process_sync.h"

void pipeline_correct_time(struct pipeline *pipeline, struct record *record)
{
	if (record->time > pipeline->present)
		pipeline->present = clock_now(CLOCK_MONOTONIC);
	if (record->time > pipeline->present)
		record->time = 1;
}

/* Every task outside our pid namespace has the id 0, so their mappings cannot be told apart. */
static bool is_of_hidden_task(const struct pipeline *pipeline, const struct record *record)
{
	return pipeline->options.is_live && record->ids.pid == 0 && record->type >= RECORD_MAP &&
	       record->type <= RECORD_EXIT;
}

static struct error *get_mapping(struct pipeline *pipeline, const struct record *record,
				 struct mapping **mapping)
{
	struct map_origin origin = { record->ids.pid, record->ids.tid, record->time };
	if (pipeline->options.finder.find)
		origin = (struct map_origin){ 0 };
	return mapping_cache_get(&pipeline->processes.mappings, &record->map, origin, mapping);
}

static void read_origin(const struct pipeline *pipeline, struct record *exec)
{
	struct procfs_status status;

	exec->exec_uid = UID_UNKNOWN;
	exec->exec_parent = 0;
	if (!pipeline->options.is_live || !procfs_read_status(exec->ids.pid, &status))
		return;
	exec->exec_parent = status.parent;
	procfs_update_uid(exec->ids.pid, &exec->exec_uid);
}

struct error *pipeline_add(struct pipeline *pipeline, const struct record *record)
{
	const struct record_observer *observer = &pipeline->options.observer;
	__auto_type queued = &pipeline->queue.waiting;

	if (record->type == RECORD_IGNORED || is_of_hidden_task(pipeline, record) ||
	    (record->type == RECORD_SWITCH && !pipeline->wall))
		return NULL;
	if (observer->on_record)
		TRY(observer->on_record(observer->context, record));
	if (record->type == RECORD_KSYMBOL && pipeline->options.kernel)
		kernel_ksymbols_expect(kernel_ksymbols(pipeline->options.kernel),
				       clock_now(CLOCK_MONOTONIC));

	struct error *err = vector_reserve(queued, 1);
	if (err && record_has_snapshot(record))
		free(record->snapshot);
	TRY(err);

	struct record *copy = &queued->items[queued->count];
	*copy = *record;
	if (record->type == RECORD_MAP)
		TRY(get_mapping(pipeline, record, &copy->mapping));
	if (record->type == RECORD_EXEC)
		read_origin(pipeline, copy);
	queued->count++;
	return record->type == RECORD_MAP ? pipeline_prefetch_runtime(pipeline, copy->mapping)
					  : NULL;
}

const struct record *pipeline_oldest(const struct pipeline *pipeline)
{
	return pipeline->queue.waiting.count ? pipeline->queue.waiting.items : NULL;
}

uint64_t pipeline_median_time(const struct pipeline *pipeline)
{
	__auto_type queued = &pipeline->queue.waiting;
	return queued->count ? queued->items[queued->count / 2].time : 0;
}

uint64_t pipeline_flush_time(const struct pipeline *pipeline)
{
	return pipeline->flush_time;
}

static struct error *process_map(struct pipeline *pipeline, struct record *record)
{
	struct mapping *mapping = TAKE(record->mapping);
	if (mapping->image)
		stopped_threads_invalidate(&pipeline->stopped, record->ids.pid);

	struct error *err = process_table_map(&pipeline->processes, record->ids, mapping);
	mapping_unref(mapping);
	return err ? err : pipeline_expect_runtimes(pipeline, record->ids.tid);
}

static struct error *process_fork(struct pipeline *pipeline, const struct record *record)
{
	struct process_table *processes = &pipeline->processes;
	TRY(process_table_fork(processes, record->parent, record->ids, record->time));
	TRY(pipeline_expect_runtimes(pipeline, record->ids.tid));

	/* A child reads its parent's JIT files anew, which is too slow for each spawned command. */
	if (record->ids.pid == record->parent.pid ||
	    !process_table_has_jit(processes, record->parent.pid) ||
	    lookahead_finds_exec(&pipeline->queue, record->ids.pid, record->time))
		return NULL;
	return process_table_inherit_jit(processes, record->parent.pid, record->ids, record->time);
}

static struct error *process_exec(struct process_table *processes, const struct record *record)
{
	TRY(process_table_exec(processes, record->ids, record->comm, record->time));

	struct process *process = process_table_find(processes, record->ids.tid)->process;
	if (record->exec_uid != UID_UNKNOWN)
		process->origin.uid = record->exec_uid;
	if (!process->origin.parent_pid && record->exec_parent)
		process_table_set_parent(processes, process, record->exec_parent);
	return NULL;
}

static struct error *process_ksymbol(const struct pipeline_options *options,
				     const struct record *record)
{
	if (options->recorded_kernel)
		return recorded_kernel_apply(options->recorded_kernel, &record->code);
	if (!options->kernel)
		return NULL;
	return kernel_ksymbols_apply(kernel_ksymbols(options->kernel), &record->code, record->time);
}

static struct error *process_loss(struct session_stream *session, enum stat_kind stat,
				  struct loss loss)
{
	event_id event =
		loss.event < session->event_ids.count ? session->event_ids.items[loss.event] : 0;
	return profile_add_stat(&session->profile, event, stat, loss.count);
}

static void process_gap(struct pipeline *pipeline, const struct record *record)
{
	pipeline_add_stat(pipeline, STAT_LOST_RECORDS, record->loss.count);
	if (record->type == RECORD_GAP_BEGIN)
		process_table_begin_gap(&pipeline->processes);
	else
		process_table_end_gap(&pipeline->processes);
	if (pipeline->options.kernel)
		kernel_ksymbols_invalidate(kernel_ksymbols(pipeline->options.kernel));
}

/*
 * When a process execs a set-user-ID or unreadable program, the kernel removes its events and
 * writes PERF_RECORD_EXIT, before the new program is mapped. System-wide events go on seeing it.
 */
static struct error *check_false_exit(struct pipeline *pipeline, struct record *record)
{
	const struct thread *thread = process_table_find(&pipeline->processes, record->ids.tid);
	const struct range everywhere = { .end.value = UINT64_MAX };
	if (!thread || !thread->process->just_started)
		return NULL;

	if (pipeline->options.metadata->run.flags & RUN_SYSTEM_WIDE) {
		if (lookahead_finds_remap(&pipeline->queue, record->ids.pid, record->time,
					  everywhere))
			record->type = RECORD_IGNORED;
		return NULL;
	}

	return pipeline_note_problem(
		pipeline,
		error_new("%s and its children are not recorded, because the kernel detaches "
			  "profilers from a program that is set-user-ID or not readable; root can "
			  "record it with --system-wide",
			  thread->comm));
}

/* Stops are driven by CPU time, so they say nothing of where other events occur. */
static void take_stack_of_stop(struct pipeline *pipeline, struct record *record)
{
	const struct pipeline_options *options = &pipeline->options;
	const struct profile_event_key *event =
		&options->metadata->events.items[record->sample.event].event.key;

	if (is_cycles_event(event->type, event->config) ||
	    is_clock_event(event->type, event->config))
		stopped_threads_replace_stack(&pipeline->stopped, record->ids.tid, &record->sample);
}

static struct error *process_record(void *context, struct record *record)
{
	struct pipeline *pipeline = context;
	struct process_table *processes = &pipeline->processes;

	if (record->time >= pipeline->time)
		pipeline->time = record->time;
	else if (record->time)
		pipeline_add_stat(pipeline, STAT_LATE, 1);

	if (record->type == RECORD_EXIT && pipeline->options.is_live)
		TRY(check_false_exit(pipeline, record));

	if (record->type == RECORD_SAMPLE && pipeline->stopped.latest.count)
		take_stack_of_stop(pipeline, record);

	/* This comes first, so that a thread which ends is counted while it is still known. */
	if (pipeline->wall)
		TRY(wall_clock_on_record(pipeline->wall, record));

	switch (record->type) {
	case RECORD_SAMPLE:
		return pipeline->wall ? NULL
				      : pipeline_process_sample(pipeline, record,
								&(struct counted_sample){ 0 });
	case RECORD_MAP:
		return process_map(pipeline, record);
	case RECORD_FORK:
		return process_fork(pipeline, record);
	case RECORD_EXEC:
		return process_exec(processes, record);
	case RECORD_RENAME:
		return process_table_rename(processes, record->ids, record->comm);
	case RECORD_EXIT:
		stopped_threads_remove(&pipeline->stopped, record->ids.tid);
		process_table_exit(processes, record->ids, record->time);
		break;
	case RECORD_CGROUP:
		return cgroups_add(&pipeline->tasks.cgroups, record->cgroup.id,
				   record->cgroup.path);
	case RECORD_KSYMBOL:
		return process_ksymbol(&pipeline->options, record);
	case RECORD_LOST_SAMPLES:
		return process_loss(&pipeline->session, STAT_LOST, record->loss);
	case RECORD_MISSED_SAMPLES:
		/* Elapsed time does not come from ticks, so none of it is missed with them. */
		return pipeline->wall ? NULL
				      : process_loss(&pipeline->session, STAT_MISSED, record->loss);
	case RECORD_GAP_BEGIN:
	case RECORD_GAP_END:
		process_gap(pipeline, record);
		break;
	case RECORD_THROTTLE:
		pipeline_add_stat(pipeline, STAT_THROTTLED, 1);
		break;
	case RECORD_STOP:
		return stopped_threads_add(&pipeline->stopped, record->ids, TAKE(record->snapshot),
					   pipeline->options.interpreters.samples_per_stop);
	case RECORD_KERNEL_MAP:
	case RECORD_IGNORED:
	case RECORD_SWITCH:
	case RECORD_THREAD_SEEN:
	case RECORD_THREAD_TIMES:
	case RECORD_SNAPSHOT:
	case RECORD_CHECKPOINT:
		break;
	}
	return NULL;
}

struct error *pipeline_process_records(struct pipeline *pipeline, uint64_t flush_time)
{
	pipeline->flush_time = MAX(pipeline->flush_time, flush_time);
	TRY(ordered_events_flush(&pipeline->queue, flush_time, process_record, pipeline));
	return pipeline->options.is_live ? process_sync_some(&pipeline->processes) : NULL;
}

struct error *pipeline_attach(struct pipeline *pipeline, struct task_ids ids)
{
	TRY(process_sync_now(&pipeline->processes, ids));
	return pipeline_expect_runtimes(pipeline, ids.tid);
}

void pipeline_expect_duplicates(struct pipeline *pipeline)
{
	pipeline->has_duplicates = true;
}

struct error *pipeline_list_processes(const struct pipeline *pipeline, pid_vector *pids)
{
	pids->count = 0;
	FOR_EACH(process, &pipeline->processes.processes)
		TRY(vector_push(pids, process->pid));
	return NULL;
}

struct error *pipeline_find_build_id(struct pipeline *pipeline, const struct record *record,
				     struct build_id *id)
{
	struct mapping *mapping;
	TRY(get_mapping(pipeline, record, &mapping));
	*id = (struct build_id){ 0 };
	struct error *err = NULL;
	if (mapping->kind == MAPPING_FILE && mapping->image &&
	    !image_file(mapping->image)->member.size)
		err = image_cache_read_build_id(pipeline_images(pipeline), mapping->image, id);
	mapping_unref(mapping);
	return err;
}
