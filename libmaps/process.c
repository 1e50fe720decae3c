// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/process.h"

#include <stdio.h>

#include "libbase/clock.h"
#include "libbase/text.h"

static void drop_snapshot(struct process *process)
{
	address_space_unref(process->snapshot.space);
	free(process->snapshot.program);
	process->snapshot = (struct process_snapshot){ 0 };
}

void process_destroy(struct process *process)
{
	address_space_unref(process->space);
	drop_snapshot(process);
	jit_unref(process->jit);
	process_runtimes_unref(process->runtimes);
	free(process->program);
	free(process);
}

static void remove_process(struct process_table *table, struct process *process)
{
	table_remove(&table->processes, &process->pid);
	process_destroy(process);
}

struct process *process_clone(const struct process *process)
{
	AUTO_FREE struct process *clone = malloc(sizeof(*clone));
	if (!clone)
		return NULL;

	*clone = *process;
	clone->program = process->program ? strdup(process->program) : NULL;
	if (process->program && !clone->program)
		return NULL;
	clone->space = address_space_ref(process->space);
	clone->jit = process->jit ? jit_ref(process->jit) : NULL;
	clone->runtimes = process_runtimes_ref(process->runtimes);
	clone->snapshot = (struct process_snapshot){ 0 };
	LIST_INIT(&clone->threads);
	return TAKE(clone);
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

const struct thread *process_table_find(const struct process_table *table, uint32_t tid)
{
	return find_thread(table, tid);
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
	process->origin.uid = UID_UNKNOWN;
	process->is_incomplete = true;
	process->follows_gap = table->has_had_gap;
	entry->process = process;
	return process;
}

void process_table_set_comm(struct process_table *table, struct thread *thread, const char *comm)
{
	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
	thread->version = ++table->last_version;
	thread->is_checked = *comm && !thread->process->is_incomplete;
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
	process_table_set_comm(table, fresh, "");
	LIST_INSERT_HEAD(&process->threads, fresh, siblings);
	*thread = entry->thread = TAKE(fresh);
	return NULL;
}

struct error *process_table_set_program(struct process_table *table, struct process *process,
					const char *path)
{
	char *copy = path ? strdup(path) : NULL;
	TRY_ALLOC(copy || !path);
	free(process->program);
	process->program = copy;
	process->just_started = false;
	for (struct thread *thread = LIST_FIRST(&process->threads); thread;
	     thread = LIST_NEXT(thread, siblings))
		thread->version = ++table->last_version;
	return NULL;
}

static struct error *inherit(struct process_table *table, struct process *child,
			     const struct process *parent)
{
	child->origin.uid = parent->origin.uid;
	child->space = address_space_ref(parent->space);
	child->is_incomplete = parent->is_incomplete;
	child->follows_gap = parent->follows_gap;
	child->maps_jit_code = parent->maps_jit_code;
	child->moved_text = parent->moved_text;
	child->jit_omits_frame_pointers = parent->jit_omits_frame_pointers;
	TRY(process_runtimes_inherit(&child->runtimes, child->pid, parent->runtimes));
	return process_table_set_program(table, child, parent->program);
}

void process_table_set_parent(const struct process_table *table, struct process *child,
			      uint32_t pid)
{
	const struct thread *parent = find_thread(table, pid);
	struct process_origin *origin = &child->origin;

	origin->parent_pid = pid;
	if (parent && *parent->comm)
		memcpy(origin->parent_comm, parent->comm, COMM_SIZE);
	else if (!table->is_live || !procfs_read_comm(pid, origin->parent_comm))
		*origin->parent_comm = '\0';
}

struct error *process_table_fork(struct process_table *table, struct task_ids parent,
				 struct task_ids child, uint64_t time)
{
	if (child.pid != parent.pid)
		end_process(table, child.pid);

	struct thread *thread;
	TRY(process_table_get(table, child, &thread));
	thread->exit_time = 0;
	if (child.pid != parent.pid)
		process_table_set_parent(table, thread->process, parent.pid);

	struct process *origin = find_process(table, parent.pid);
	if (origin && origin->snapshot.time && time >= origin->snapshot.time)
		TRY(process_table_apply_snapshot(table, origin));
	if (origin && origin != thread->process)
		TRY(inherit(table, thread->process, origin));

	const struct thread *creator = find_thread(table, parent.tid);
	if (creator && creator != thread)
		process_table_set_comm(table, thread, creator->comm);
	return NULL;
}

bool process_table_has_jit(const struct process_table *table, uint32_t pid)
{
	const struct process *process = find_process(table, pid);
	return process && process->jit;
}

struct error *process_table_inherit_jit(struct process_table *table, uint32_t parent,
					struct task_ids child, uint64_t time)
{
	struct jit *names = find_process(table, parent)->jit;
	bool has_names;
	TRY(jit_prepare_fork(names, &has_names));
	if (!has_names)
		return NULL;

	const struct thread *thread = find_thread(table, child.tid);
	TRY(process_table_add_jit(table, thread));
	return jit_inherit(thread->process->jit, names, time);
}

struct error *process_table_exec(struct process_table *table, struct task_ids ids, const char *comm,
				 uint64_t time)
{
	const struct process *old = find_process(table, ids.pid);
	const struct process_origin origin =
		old ? old->origin : (struct process_origin){ .uid = UID_UNKNOWN };
	struct exec_times times = { .latest = time };
	if (old)
		times.ended_jit = old->maps_jit_code || old->jit ? time : old->exec_times.ended_jit;

	/* Every other thread is dead by now. One that took over the leader's id sends no exit. */
	end_process(table, ids.pid);

	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));
	thread->process->origin = origin;
	thread->process->exec_times = times;
	thread->process->just_started = !table->open_gaps;
	thread->process->awaits_first_run = true;
	thread->process->is_incomplete = thread->process->follows_gap = table->open_gaps;
	process_table_set_comm(table, thread, comm);
	return NULL;
}

struct error *process_table_rename(struct process_table *table, struct task_ids ids,
				   const char *comm)
{
	struct thread *thread;
	TRY(process_table_get(table, ids, &thread));
	process_table_set_comm(table, thread, comm);
	return NULL;
}

struct error *process_table_add_jit(struct process_table *table, const struct thread *thread)
{
	struct process *process = thread->process;
	return process->jit
		       ? NULL
		       : jit_create(process->pid, table->is_live ? thread->tid : 0,
				    process->exec_times, &table->perf_maps_bytes, &process->jit);
}

/* A child inherits the mapping of its parent's jitdump, and under /proc that looks like its own. */
static bool is_named_after(const struct mapping *dump, const struct jit *jit)
{
	const char *digits = text_base_name(dump->path) + strlen("jit-");
	uint64_t pid;
	return text_scan_u64(&digits, 10, &pid) && pid == jit->map.owner.pid;
}

/* On CLOCK_MONOTONIC, and a little early if anything; 0 if it is not known. */
static uint64_t find_fork_time(uint32_t pid)
{
	uint64_t started = procfs_read_start_time(pid);
	uint64_t boot_time = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_MONOTONIC);
	return started - MIN(started, boot_time);
}

/* A runtime is in a library with a telling name, or is linked into the program. */
static struct error *note_runtime_candidate(const struct process_table *table,
					    struct process *process, struct mapping *mapping)
{
	if (!table->is_live || !table->hooks.is_likely_runtime || mapping->kind != MAPPING_FILE ||
	    !mapping->image)
		return NULL;

	const char *program =
		process->snapshot.program ? process->snapshot.program : process->program;
	bool is_likely = table->hooks.is_likely_runtime(text_base_name(mapping->path));
	if (!is_likely && (!program || strcmp(program, mapping->path) != 0))
		return NULL;
	return process_runtimes_add(&process->runtimes, process->pid, mapping, is_likely);
}

static struct error *inspect_mapping(struct process_table *table, const struct thread *thread,
				     struct mapping *mapping, bool may_be_inherited)
{
	struct process *process = thread->process;
	if (table->hooks.on_mapping)
		TRY(table->hooks.on_mapping(process, table->is_live ? thread->tid : 0, mapping));
	TRY(note_runtime_candidate(table, process, mapping));
	if (mapping->dump_fd < 0 && !mapping->lacked_descriptor &&
	    !mapping_may_hold_jit_code(mapping))
		return NULL;

	process->maps_jit_code = true;
	TRY(process_table_add_jit(table, thread));
	process->jit->lacked_descriptor |= mapping->lacked_descriptor;
	if (mapping->dump_fd < 0)
		return NULL;

	struct jit_dump_options options = { .ignores_times = table->has_other_clock,
					    .find_dialect = table->hooks.find_dialect };
	if (may_be_inherited && !is_named_after(mapping, process->jit)) {
		options.fork = (struct jit_fork){ find_fork_time(process->pid),
						  process->jit->map.owner.pid };
		if (!options.fork.time)
			return NULL;
	}
	return jit_add_dump(process->jit, mapping->dump_fd, options);
}

/* A copy is aligned to huge pages, so it may reach beyond the text at either end. */
static bool covers_image(const struct address_space *space, const struct mapping *mapping)
{
	const uint64_t start = mapping->key.start.value;
	const uint64_t end = mapping->key.end.value;
	const struct runtime_addr places[] = { { start },
					       { start + (end - start) / 2 },
					       { end - 1 } };

	for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
		const struct mapping *covered = address_space_find(space, places[i]);
		if (covered && covered->image)
			return true;
	}
	return false;
}

/*
 * A mapping over a file's text may be a copy of it. One elsewhere may be about to be moved there by
 * mremap(), but a JIT makes too many to look after each.
 */
static struct error *schedule_moved_text(const struct process_table *table, struct process *process,
					 const struct mapping *mapping)
{
	const uint32_t max_blind_attempts = 4;
	struct moved_text_schedule *schedule = &process->moved_text;
	if (!mapping_may_be_copy(mapping))
		return NULL;

	bool covers = covers_image(process->space, mapping);
	if (covers)
		schedule->attempts = 0;
	if (table->is_live && (schedule->attempts < max_blind_attempts || schedule->due))
		schedule->due = 1;
	const struct range range = { .start = mapping->key.start, .end = mapping->key.end };
	return covers ? jit_note_covered_text(process->jit, range) : NULL;
}

/* A recording may include a process that was already running, or not mark an exec as one. */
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

	/* The record that replaced this mapping may be among those that are missing. */
	if (table->open_gaps)
		return NULL;

	struct process *process = thread->process;
	if (process->snapshot.time)
		TRY(address_space_map(&process->snapshot.space, mapping));
	if (mapping->kind == MAPPING_FILE &&
	    (process->just_started ||
	     (!table->is_live && !process->follows_gap && seems_to_be_program(thread, mapping))))
		TRY(process_table_set_program(table, process, mapping->path));
	TRY(inspect_mapping(table, thread, mapping, false));
	TRY(schedule_moved_text(table, process, mapping));
	return address_space_map(&process->space, mapping);
}

struct error *process_table_map_in_snapshot(struct process_table *table,
					    const struct thread *thread, struct mapping *mapping)
{
	TRY(inspect_mapping(table, thread, mapping, true));
	thread->process->snapshot.may_have_copy |= mapping_may_be_copy(mapping);
	return address_space_map(&thread->process->snapshot.space, mapping);
}

struct error *process_table_apply_snapshot(struct process_table *table, struct process *process)
{
	TRY(process_table_set_program(table, process, process->snapshot.program));
	address_space_unref(process->space);
	process->space = TAKE(process->snapshot.space);
	process->is_incomplete = process->follows_gap = false;
	if (process->snapshot.may_have_copy)
		process->moved_text = (struct moved_text_schedule){ .due = 1 };
	drop_snapshot(process);
	return NULL;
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

static void invalidate(struct process_table *table)
{
	FOR_EACH(entry, &table->processes) {
		struct process *process = entry->process;
		address_space_unref(TAKE(process->space));
		process_runtimes_unref(TAKE(process->runtimes));
		drop_snapshot(process);
		process->is_incomplete = process->follows_gap = true;
		process->just_started = false;
	}
	FOR_EACH(entry, &table->threads)
		entry->thread->is_checked = false;
	table->has_had_gap = true;
	table->resync_left = table->processes.count;
}

void process_table_begin_gap(struct process_table *table)
{
	invalidate(table);
	table->open_gaps++;
}

void process_table_end_gap(struct process_table *table)
{
	invalidate(table);
	table->open_gaps -= table->open_gaps > 0;
}

void process_table_deinit(struct process_table *table)
{
	while (table->threads.count)
		remove_thread(table, table->threads.items[table->threads.count - 1].thread);
	table_deinit(&table->threads);
	table_deinit(&table->processes);
	mapping_cache_deinit(&table->mappings);
}
