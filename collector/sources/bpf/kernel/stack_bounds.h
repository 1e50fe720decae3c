// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * Decides how much of a user stack is live. A wrong guess costs time or truncates the stack, but it
 * cannot make a wrong frame, since the bytes are copied from where they are.
 */
#pragma once

#include "collector/sources/bpf/kernel/state.h"

/*
 * The kernel maps nothing else this close below a process's first stack. It leaves 128 MiB below
 * the top of a 32-bit address space, but the stack's random offset comes out of that.
 */
#define MAIN_STACK_GAP (64 << 20)

/* The unwinder reads a few words above the outermost frame. */
#define BYTES_ABOVE_TOP 64

#define MIN_MAPPED_ADDRESS (64 << 10)
#define MAX_GO_STACK_BYTES (1 << 30)
#define MAX_GO_GUARD_BYTES 8192

/* The start of Go's `g`, which has been the same since Go 1.4 because its compiler relies on it. */
struct goroutine {
	uint64_t low;
	uint64_t high;
	uint64_t guard; /* a little above `low`, or just below 2^64 to ask for a preemption */
};

static __always_inline uint64_t goroutine_top(const struct stack_hints *hints)
{
	uint64_t sp = hints->stack_pointer;
	struct goroutine g;

	/* In other programs the register holds anything, and a read that faults is slow. */
	if (hints->goroutine < MIN_MAPPED_ADDRESS || hints->goroutine % sizeof(uint64_t) ||
	    bpf_probe_read_user(&g, sizeof(g), (const void *)hints->goroutine))
		return 0;

	bool has_guard = g.guard - g.low < MAX_GO_GUARD_BYTES || -g.guard < MAX_GO_GUARD_BYTES;
	return has_guard && g.low <= sp && sp < g.high && g.high - g.low <= MAX_GO_STACK_BYTES
		       ? g.high
		       : 0;
}

static long note_mapping_end(struct task_struct *task, struct vm_area_struct *mapping,
			     uint64_t *end)
{
	(void)task;
	*end = mapping->vm_end;
	return 0;
}

/*
 * glibc and musl put a thread's control block at the top of its stack. But a fiber's stack may lie
 * just below that one, in a mapping of its own.
 */
static __always_inline bool is_deep_in_thread_stack(struct task_struct *task,
						    const struct stack_hints *hints)
{
	uint64_t mapping_end = UINT64_MAX; /* it stays so if the mappings are locked */

	if (task->pid == task->tgid ||
	    hints->thread_pointer - hints->stack_pointer > settings.max_stack_bytes)
		return false;
	bpf_find_vma(task, hints->stack_pointer, note_mapping_end, &mapping_end, 0);
	return hints->thread_pointer <= mapping_end;
}

/* The address above the outermost frame, or 0 if it is not known. */
static __always_inline uint64_t find_stack_top(struct task_struct *task,
					       const struct stack_hints *hints)
{
	uint64_t sp = hints->stack_pointer;
	uint64_t main_top = task->mm->start_stack + BYTES_ABOVE_TOP;

	if (main_top - sp < MAIN_STACK_GAP)
		return main_top;
	if (hints->thread_pointer - sp <= settings.unbounded_stack_bytes)
		return hints->thread_pointer;

	uint64_t top = goroutine_top(hints);
	if (top)
		return top + BYTES_ABOVE_TOP;
	return is_deep_in_thread_stack(task, hints) ? hints->thread_pointer : 0;
}
