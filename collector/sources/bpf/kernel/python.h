// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * Copies the Python frames of the current thread, by the walk that the collector uses too. A
 * function's name and lines go to the ring when it is first seen, because it may be freed long
 * before the collector could read it.
 */
#pragma once

#include "collector/sources/bpf/kernel/state.h"

/* Each step is a global function, which the verifier checks once and not at every call. */
#define PYTHON_STEP __noinline
#include "libstack/runtimes/cpython/walk.h"

/* A thread's pthread_t is its thread pointer, or on aarch64 a little below it. */
#define MAX_THREAD_BLOCK_BYTES 4096

/* A long line table gets room of one of two sizes, since the verifier wants constants. */
#define SMALL_LINE_TABLE_BYTES 8192

/* The collector adds an entry for each interpreter. Its forked children have the same key. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, CAPTURE_MAX_INTERPRETERS);
	__type(key, struct capture_process_key);
	__type(value, struct python_layout);
} pythons SEC(".maps");

/* As `workspaces`, whose values would be too large with this in them. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, CAPTURE_WAIT + 1);
	__type(key, uint32_t);
	__type(value, struct python_walk);
} python_walks SEC(".maps");

struct capture_python python = { 0 };

PYTHON_INLINE bool python_read(struct python_walk *walk, uint64_t address, void *to, uint32_t size)
{
	(void)walk;
	return !bpf_probe_read_user(to, size, (const void *)address);
}

/* `room` is a constant. */
PYTHON_INLINE bool send_function(struct python_walk *walk, uint64_t more_lines, const uint32_t room)
{
	uint32_t size = (uint32_t)sizeof(struct capture_function) + room;
	uint64_t flags = wake_flags(size);
	struct capture_function *record = bpf_ringbuf_reserve(&records, size, 0);
	if (!record)
		return false;

	uint64_t wanted =
		room ? walk->function.line_table.size - (uint64_t)PYTHON_MAX_TEXT_BYTES : 0;
	if (wanted > room)
		wanted = room;
	if (room && !python_read(walk, more_lines, record + 1, (uint32_t)wanted))
		wanted = 0;
	walk->function.more_line_bytes = wanted;
	record->header =
		(struct capture_header){ .time = bpf_ktime_get_ns(), .kind = CAPTURE_FUNCTION };
	bpf_probe_read_kernel(&record->function, sizeof(record->function), &walk->function);
	bpf_ringbuf_submit(record, flags);
	return true;
}

PYTHON_INLINE void python_define(struct python_walk *walk, uint64_t more_lines)
{
	uint64_t *sent = &python.sent_functions[walk->function.id / 2 % CAPTURE_SENT_FUNCTIONS];
	uint32_t size = walk->function.line_table.size;
	bool is_sent = true;

	if (*sent == walk->function.id || (size > SMALL_LINE_TABLE_BYTES && is_ring_nearly_full()))
		return;
	if (size <= PYTHON_MAX_TEXT_BYTES)
		is_sent = send_function(walk, more_lines, 0);
	else if (size <= SMALL_LINE_TABLE_BYTES)
		is_sent = send_function(walk, more_lines,
					SMALL_LINE_TABLE_BYTES - PYTHON_MAX_TEXT_BYTES);
	else
		is_sent = send_function(walk, more_lines,
					PYTHON_MAX_LINE_TABLE_BYTES - PYTHON_MAX_TEXT_BYTES);
	if (is_sent)
		*sent = walk->function.id;
}

/* One loop does all the work, because the kernel allows only eight nested calls. */
struct python_search {
	struct python_walk *walk;
	uint64_t thread_pointer;
	bool is_in_frames;
	bool follows_hint;
	bool has_one_interpreter; /* and so a thread has only one state */
};

static __always_inline void enter_if_current(struct python_search *search)
{
	search->is_in_frames =
		search->thread_pointer - search->walk->thread.id < MAX_THREAD_BLOCK_BYTES;
	if (search->is_in_frames)
		python_enter_thread(search->walk);
}

/* For bpf_loop(): returns 1 to stop. */
static long take_step(uint32_t index, struct python_search *search)
{
	struct python_walk *walk = search->walk;

	(void)index;
	if (!search->is_in_frames) {
		search->follows_hint = false;
		if (!python_next_thread(walk))
			return 1;
		enter_if_current(search);
		return 0;
	}
	if (python_next_frame(walk))
		return 0;

	search->is_in_frames = false;
	python_leave_thread(walk);

	/* A hint may lead to a state that has been freed. */
	if (search->follows_hint && !walk->stack.count)
		walk->stack.status = INTERPRETED_WHOLE;
	if (walk->stack.status != INTERPRETED_WHOLE)
		return 1;
	return search->has_one_interpreter && walk->stack.count ? 1 : 0;
}

__noinline bool python_walk_current_thread(struct python_walk *walk, uint64_t thread_pointer)
{
	if (!walk)
		return false;

	uint32_t tid = (uint32_t)bpf_get_current_pid_tgid();
	struct known_thread_state *known = &python.thread_states[tid % CAPTURE_THREAD_STATES];
	struct python_search search = { walk, thread_pointer, .follows_hint = true };

	python_begin(walk);
	search.has_one_interpreter =
		!python_read_word(walk, walk->next_interpreter + walk->layout.interpreter.next);
	if (search.has_one_interpreter && known->tid == tid &&
	    python_read_thread(walk, known->address) &&
	    walk->thread.interpreter == walk->next_interpreter)
		enter_if_current(&search);
	bpf_loop(PYTHON_MAX_THREADS + PYTHON_MAX_STEPS, take_step, &search, 0);
	if (search.is_in_frames)
		python_leave_thread(walk);
	*known = (struct known_thread_state){ walk->stack.count ? tid : 0, walk->thread.address };
	return true;
}

/* Returns NULL unless the task is a Python process. */
static __always_inline const struct python_walk *
capture_python(const struct task_struct *task, uint64_t thread_pointer, uint32_t kind)
{
	if (!python.is_in_use || !thread_pointer)
		return NULL;

	const struct mm_struct *mm = task->mm;
	const struct capture_process_key key = { mm->start_code, mm->end_code, mm->start_stack };
	const struct python_layout *layout = bpf_map_lookup_elem(&pythons, &key);
	struct python_walk *walk = bpf_map_lookup_elem(&python_walks, &kind);
	if (!layout || !walk)
		return NULL;

	walk->layout = *layout;
	walk->seed = python_mix(key.stack_start, key.text_start);
	python_walk_current_thread(walk, thread_pointer);
	return walk;
}
