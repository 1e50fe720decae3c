// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/tasks.h"

#include "libmaps/process_sync.h"

enum {
	MAX_SOURCES = 1 << 16
};

void tasks_init(struct tasks *tasks, struct profile *profile, struct process_table *processes,
		const struct ordered_events *queue)
{
	*tasks = (struct tasks){
		.profile = profile,
		.processes = processes,
		.queue = queue,
		.has_hidden_tasks = processes->is_live && !procfs_is_initial_pid_namespace(),
	};
}

void tasks_deinit(struct tasks *tasks)
{
	cgroups_deinit(&tasks->cgroups);
	users_deinit(&tasks->users);
	table_deinit(&tasks->known);
	table_deinit(&tasks->sources);
}

void tasks_reset(struct tasks *tasks)
{
	table_clear(&tasks->known);
	if (tasks->sources.count > MAX_SOURCES)
		table_clear(&tasks->sources);
}

/*
 * A sample can fall between an exec and the first mmap record, which gives the new program's path.
 * So look ahead in the queue for that record.
 */
static struct error *lookahead_exec_mapping(struct tasks *tasks, struct process *process,
					    uint64_t time)
{
	const struct record *first = NULL;

	FOR_EACH(record, &tasks->queue->waiting) {
		if (record->type == RECORD_MAP && record->ids.pid == process->pid &&
		    record->time >= time && record->mapping &&
		    record->mapping->kind == MAPPING_FILE && (!first || record->time < first->time))
			first = record;
	}
	return first ? process_table_set_program(tasks->processes, process, first->mapping->path)
		     : NULL;
}

struct error *tasks_find_thread(struct tasks *tasks, const struct record *sample,
				struct thread **thread)
{
	TRY(process_table_get(tasks->processes, sample->ids, thread));

	if (tasks->processes->is_live)
		TRY(process_sync_for_sample(tasks->processes, *thread, sample->time));

	struct process *process = (*thread)->process;
	return process->just_started ? lookahead_exec_mapping(tasks, process, sample->time) : NULL;
}

static const char *comm_of(const struct tasks *tasks, const struct thread *thread)
{
	if (*thread->comm)
		return thread->comm;
	if (thread->tid == TASK_RELEASED)
		return "[exited]";
	if (thread->process->pid == 0)
		return tasks->has_hidden_tasks ? "[other pid namespace]" : "swapper";
	return "[unknown]";
}

/* No record tells of a change of user, so it is read again whenever a task is defined. */
static struct error *describe_origin(struct tasks *tasks, struct process *process,
				     struct profile_task *task)
{
	struct string_pool *strings = &tasks->profile->strings;
	struct process_origin *origin = &process->origin;

	task->parent_pid = origin->parent_pid;
	TRY(string_pool_add(strings, origin->parent_comm, &task->parent_comm));
	if (tasks->processes->is_live)
		procfs_update_uid(process->pid, &origin->uid);
	if (origin->uid == UID_UNKNOWN)
		return NULL;

	const char *user;
	task->uid = origin->uid;
	TRY(users_name(&tasks->users, origin->uid, &user));
	return string_pool_add(strings, user, &task->user);
}

struct error *tasks_define(struct tasks *tasks, const struct record *sample,
			   const struct thread *thread, task_id *id)
{
	const struct task_key key = { thread->version, sample->sample.cgroup };
	struct cached_task *known = table_intern(&tasks->known, &key);
	TRY_ALLOC(known);
	if (!known->task) {
		struct process *process = thread->process;
		const char *comm = comm_of(tasks, thread);
		const char *cgroup;
		struct string_pool *strings = &tasks->profile->strings;
		struct profile_task task = { .pid = process->pid, .tid = thread->tid };

		TRY(cgroups_path(&tasks->cgroups, key.cgroup,
				 tasks->processes->is_live ? thread->tid : 0, &cgroup));
		TRY(string_pool_add(strings, cgroup, &task.cgroup));
		TRY(string_pool_add(strings, comm, &task.comm));
		TRY(string_pool_add(strings, process->program ? process->program : comm,
				    &task.application));
		TRY(describe_origin(tasks, process, &task));
		TRY(profile_define(&tasks->profile->tasks, &task, &known->task));
	}
	*id = known->task;
	return NULL;
}

struct error *tasks_is_duplicate(struct tasks *tasks, const struct record *sample,
				 const struct thread *thread, bool *is_duplicate)
{
	const struct source_key key = { thread->version, sample->cpu, sample->sample.event };
	struct primary_event *primary = table_intern(&tasks->sources, &key);
	TRY_ALLOC(primary);
	if (!primary->source)
		primary->source = sample->sample.source;
	*is_duplicate = primary->source != sample->sample.source;
	return NULL;
}
