// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/process_sync.h"

#include <unistd.h>

#include "libbase/clock.h"
#include "libmaps/jit/jit.h"

#define RESYNC_TIME_SLICE (5 * MILLISECOND)

struct maps_reader {
	struct process_table *table;
	const struct thread *thread;
	uint32_t tid; /* a thread of that process whose /proc/TID/exe is readable */
};

static struct error *add_mapping(void *context, const struct mmap_event *event)
{
	const struct maps_reader *reader = context;
	const struct map_origin origin = { reader->thread->process->pid, reader->tid, 0 };
	struct mapping *mapping = NULL;

	TRY(mapping_cache_get(&reader->table->mappings, event, origin, &mapping));
	struct error *err = process_table_map_in_snapshot(reader->table, reader->thread, mapping);
	mapping_unref(mapping);
	return err;
}

/*
 * An exited thread has no /proc/TID/exe, even if it is the main one. Another thread may still run.
 */
static struct error *find_program(const struct thread *thread, char program[PATH_MAX],
				  uint32_t *tid)
{
	*tid = thread->tid;
	if (procfs_read_program(*tid, program))
		return NULL;

	AUTO_VECTOR pid_vector tids = { 0 };
	TRY(procfs_list_threads(thread->process->pid, &tids));
	*tid = 0;
	for (size_t i = 0; !*tid && i < MIN(tids.count, 2); i++) {
		if (tids.items[i] != thread->tid && procfs_read_program(tids.items[i], program))
			*tid = tids.items[i];
	}
	return NULL;
}

/* An exec was lost, or may have been, so it is not known which program a sample belongs to. */
static struct error *reset_identity(struct process_table *table, struct process *process)
{
	for (struct thread *thread = LIST_FIRST(&process->threads); thread;
	     thread = LIST_NEXT(thread, siblings))
		process_table_set_comm(table, thread, "");
	jit_unref(TAKE(process->jit));
	process->exec_times = (struct exec_times){ 0 };
	return process_table_set_program(table, process, NULL);
}

/* Kernel threads and other users' processes show no program, and get no snapshot. */
static struct error *take_snapshot(struct process_table *table, const struct thread *thread)
{
	struct process *process = thread->process;
	struct maps_reader reader = { table, thread, 0 };
	char program[PATH_MAX] = "";

	struct procfs_status status;
	if (!process->origin.parent_pid && procfs_read_status(process->pid, &status))
		process_table_set_parent(table, process, status.parent);
	procfs_update_uid(process->pid, &process->origin.uid);

	TRY(find_program(thread, program, &reader.tid));
	if (!process->follows_gap && reader.tid)
		TRY(process_table_set_program(table, process, program));
	else if (process->follows_gap && process->program && strcmp(process->program, program) != 0)
		TRY(reset_identity(table, process));
	if (!reader.tid)
		return NULL;

	process->snapshot.program = strdup(program);
	TRY_ALLOC(process->snapshot.program);
	TRY(procfs_for_each_map(reader.tid, add_mapping, &reader));
	process->snapshot.time = clock_now(CLOCK_MONOTONIC);
	return NULL;
}

static bool needs_snapshot(const struct process *process)
{
	return process->is_incomplete && !process->snapshot.time;
}

struct error *process_sync_thread(struct process_table *table, struct thread *thread, uint64_t time)
{
	struct process *process = thread->process;

	if (!thread->is_checked && needs_snapshot(process))
		TRY(take_snapshot(table, thread));
	if (process->snapshot.time && time >= process->snapshot.time)
		TRY(process_table_apply_snapshot(table, process));

	/* Until the snapshot is applied, the comm in /proc may be that of a later program. */
	if (thread->is_checked || (process->snapshot.time && !process->program))
		return NULL;

	char comm[COMM_SIZE];
	if (procfs_read_comm(thread->tid, comm))
		process_table_set_comm(table, thread, comm);
	thread->is_checked = true;
	return NULL;
}

struct error *process_sync_now(struct process_table *table, struct task_ids ids)
{
	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));
	return process_sync_thread(table, thread, UINT64_MAX);
}

/* Their exit records may have been lost. */
static void mark_exited_threads(const struct process *process, uint64_t now)
{
	for (struct thread *thread = LIST_FIRST(&process->threads); thread;
	     thread = LIST_NEXT(thread, siblings)) {
		char path[PROCFS_PATH_SIZE];
		if (!thread->exit_time && access(procfs_path(path, thread->tid, ""), F_OK) < 0)
			thread->exit_time = now;
	}
}

struct error *process_sync_some(struct process_table *table)
{
	/* A removal moves the last entry forwards, so going backwards misses none. */
	table->resync_left = MIN(table->resync_left, table->processes.count);
	if (!table->resync_left || table->open_gaps)
		return NULL;

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	for (uint64_t deadline = now + RESYNC_TIME_SLICE; table->resync_left && now < deadline;
	     now = clock_now(CLOCK_MONOTONIC)) {
		const struct process *process =
			table->processes.items[--table->resync_left].process;
		mark_exited_threads(process, now);
		if (needs_snapshot(process))
			TRY(take_snapshot(table, LIST_FIRST(&process->threads)));
	}
	return NULL;
}
