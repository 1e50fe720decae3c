// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/process.h"

#include <stdio.h>
#include <unistd.h>

#include "libbase/text.h"
#include "libmaps/jit/rules.h"

static void remove_process(struct process_table *table, struct process *process)
{
	table_remove(&table->processes, &process->pid);
	address_space_release(process->space);
	jit_release(process->jit);
	free(process->program);
	free(process);
}

static void remove_thread(struct process_table *table, struct thread *thread)
{
	struct process *process = thread->process;

	table_remove(&table->threads, &thread->tid);
	LIST_REMOVE(thread, siblings);
	free(thread);
	if (LIST_EMPTY(&process->threads))
		remove_process(table, process);
}

static struct thread *find_thread(const struct process_table *table, uint32_t tid)
{
	const struct thread_entry *entry = table_find(&table->threads, &tid);
	return entry ? entry->thread : NULL;
}

static struct process *find_process(const struct process_table *table, uint32_t pid)
{
	const struct process_entry *entry = table_find(&table->processes, &pid);
	return entry ? entry->process : NULL;
}

static void end_process(struct process_table *table, uint32_t pid)
{
	for (struct process *process; (process = find_process(table, pid));)
		remove_thread(table, LIST_FIRST(&process->threads));
}

static struct process *add_process(struct process_table *table, uint32_t pid)
{
	struct process *process = calloc(1, sizeof(*process));
	struct process_entry *entry = process ? table_intern(&table->processes, &pid) : NULL;
	if (!entry) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	process->is_stale = true;
	entry->process = process;
	return process;
}

static void set_comm(struct process_table *table, struct thread *thread, const char *comm)
{
	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
	thread->version = ++table->last_version;
}

struct error *process_table_get(struct process_table *table, struct task_ids ids,
				struct thread **thread)
{
	*thread = find_thread(table, ids.tid);
	if (*thread && (*thread)->process->pid == ids.pid)
		return NULL;
	if (*thread)
		remove_thread(table, TAKE(*thread));

	AUTO_FREE struct thread *fresh = calloc(1, sizeof(*fresh));
	TRY_ALLOC(fresh);
	struct thread_entry *entry = table_intern(&table->threads, &ids.tid);
	TRY_ALLOC(entry);
	struct process *process = find_process(table, ids.pid);
	if (!process)
		process = add_process(table, ids.pid);
	if (!process) {
		table_remove(&table->threads, &ids.tid);
		return error_no_memory();
	}

	fresh->tid = ids.tid;
	fresh->process = process;
	set_comm(table, fresh, "");
	LIST_INSERT_HEAD(&process->threads, fresh, siblings);
	*thread = entry->thread = TAKE(fresh);
	return NULL;
}

struct error *process_table_set_program(struct process_table *table, struct process *process,
					const char *path)
{
	char *copy = strdup(path);
	TRY_ALLOC(copy);
	free(process->program);
	process->program = copy;
	process->just_started = false;
	for (struct thread *thread = LIST_FIRST(&process->threads); thread;
	     thread = LIST_NEXT(thread, siblings))
		thread->version = ++table->last_version;
	return NULL;
}

struct error *process_table_fork(struct process_table *table, struct task_ids parent,
				 struct task_ids child)
{
	if (child.pid != parent.pid)
		end_process(table, child.pid);

	struct thread *thread;
	TRY(process_table_get(table, child, &thread));
	thread->exit_time = 0;

	const struct thread *creator = find_thread(table, parent.tid);
	if (creator && creator != thread)
		set_comm(table, thread, creator->comm);

	const struct process *origin = find_process(table, parent.pid);
	if (!origin || origin == thread->process)
		return NULL;
	thread->process->space = address_space_share(origin->space);
	thread->process->is_stale = origin->is_stale;
	thread->process->maps_generated_code = origin->maps_generated_code;
	thread->process->is_frameless_jvm = origin->is_frameless_jvm;
	return origin->program ? process_table_set_program(table, thread->process, origin->program)
			       : NULL;
}

struct error *process_table_exec(struct process_table *table, struct task_ids ids, const char *comm,
				 uint64_t time)
{
	/* Every other thread is dead by now. One that took over the leader's id sends no exit. */
	end_process(table, ids.pid);

	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));
	set_comm(table, thread, comm);
	thread->process->exec_time = time;
	thread->process->just_started = true;
	thread->process->awaits_first_run = true;
	thread->process->is_stale = false;
	return NULL;
}

struct error *process_table_rename(struct process_table *table, struct task_ids ids,
				   const char *comm)
{
	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));
	set_comm(table, thread, comm);
	return NULL;
}

struct error *process_table_add_jit(const struct process_table *table, const struct thread *thread)
{
	struct process *process = thread->process;
	return process->jit ? NULL
			    : jit_create(process->pid, table->is_live ? thread->tid : 0,
					 process->exec_time, &process->jit);
}

/* A child inherits the mapping of its parent's jitdump, and under /proc that looks like its own. */
static bool is_named_after(const struct mapping *dump, const struct jit *jit)
{
	const char *digits = text_base_name(dump->path) + strlen("jit-");
	uint64_t pid;
	return text_scan_u64(&digits, 10, &pid) && pid == jit->map.owner.pid;
}

static struct error *notice_jit(const struct process_table *table, const struct thread *thread,
				const struct mapping *mapping, bool may_be_inherited)
{
	struct process *process = thread->process;
	if (strcmp(text_base_name(mapping->path), "libjvm.so") == 0) {
		bool keeps_them = false;
		if (table->is_live)
			TRY(jvm_is_told_to_keep_frame_pointers(thread->tid, &keeps_them));
		process->is_frameless_jvm = !keeps_them;
	}
	if (mapping->dump_fd < 0 && !mapping_may_hold_generated_code(mapping))
		return NULL;

	process->maps_generated_code = true;
	TRY(process_table_add_jit(table, thread));
	if (mapping->dump_fd < 0 || (may_be_inherited && !is_named_after(mapping, process->jit)))
		return NULL;
	return jit_add_dump(process->jit, mapping->dump_fd, table->has_other_clock);
}

/* A recording may tell of a process that was already running, or not mark an exec as one. */
static bool seems_to_be_program(const struct thread *thread, const struct mapping *mapping)
{
	const size_t comm_length = 15;
	const char *program = thread->process->program;
	const char *name = text_base_name(mapping->path);

	if (!program)
		return mapping->path[0] == '/' && !strstr(name, ".so");
	return strncmp(name, thread->comm, comm_length) == 0 && strcmp(program, mapping->path) != 0;
}

struct error *process_table_map(struct process_table *table, struct task_ids ids,
				struct mapping *mapping)
{
	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));

	struct process *process = thread->process;
	if (mapping->kind == MAPPING_FILE &&
	    (process->just_started || (!table->is_live && seems_to_be_program(thread, mapping))))
		TRY(process_table_set_program(table, process, mapping->path));
	TRY(notice_jit(table, thread, mapping, false));
	return address_space_map(&process->space, mapping);
}

void process_table_exit(struct process_table *table, struct task_ids ids, uint64_t time)
{
	struct thread *thread = find_thread(table, ids.tid);
	if (thread)
		thread->exit_time = MAX(time, 1);
}

void process_table_reap(struct process_table *table, uint64_t time)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = table->threads.count; index--;) {
		struct thread *thread = table->threads.items[index].thread;
		if (thread->exit_time && thread->exit_time < time)
			remove_thread(table, thread);
	}
}

void process_table_distrust(struct process_table *table)
{
	FOR_EACH(entry, &table->threads) {
		entry->thread->was_refreshed = false;
		entry->thread->process->is_stale = true;
	}
}

void process_table_check_lives(struct process_table *table, uint64_t time)
{
	FOR_EACH(entry, &table->threads) {
		char path[PROCFS_PATH_SIZE];
		if (!entry->thread->exit_time &&
		    access(procfs_path(path, entry->tid, ""), F_OK) < 0)
			entry->thread->exit_time = time;
	}
}

struct rereading {
	struct process_table *table;
	const struct thread *thread;
	struct address_space *space;
};

static struct error *map_found(void *context, const struct map_report *report)
{
	struct rereading *rereading = context;
	struct mapping *mapping = NULL;
	struct map_origin origin = { rereading->thread->process->pid, rereading->thread->tid, 0 };

	TRY(mapping_cache_get(&rereading->table->mappings, report, origin, &mapping));
	struct error *err = address_space_map(&rereading->space, mapping);
	if (!err)
		err = notice_jit(rereading->table, rereading->thread, mapping, true);
	mapping_release(mapping);
	return err;
}

static struct error *reread_mappings(struct process_table *table, const struct thread *thread)
{
	struct process *process = thread->process;
	struct rereading rereading = { table, thread, NULL };

	struct error *err = procfs_for_each_map(thread->tid, map_found, &rereading);
	if (rereading.space) {
		address_space_release(process->space);
		process->space = rereading.space;
	}
	return err;
}

struct error *process_table_refresh(struct process_table *table, struct thread *thread)
{
	char comm[COMM_SIZE];
	if (procfs_read_comm(thread->tid, comm))
		set_comm(table, thread, comm);
	thread->was_refreshed = true;

	/* A main thread that has exited shows no program, and leaves the job to another thread. */
	char program[PATH_MAX];
	if (!thread->process->is_stale || !procfs_read_program(thread->tid, program))
		return NULL;
	thread->process->is_stale = false;
	TRY(process_table_set_program(table, thread->process, program));
	return reread_mappings(table, thread);
}

void process_table_deinit(struct process_table *table)
{
	while (table->threads.count)
		remove_thread(table, table->threads.items[table->threads.count - 1].thread);
	table_deinit(&table->threads);
	table_deinit(&table->processes);
	mapping_cache_deinit(&table->mappings);
}
