// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * Keeps the time that each target thread spends in each state. A context switch costs a few
 * additions, and writes nothing unless the wait that it ends has earned a sample.
 */
#pragma once

#include "collector/sources/bpf/kernel/identity.h"

/* A CPU that was idle takes up to this long to wake, which is not time spent waiting for a CPU. */
#define MAX_IDLE_EXIT_TIME 1000000

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CAPTURE_MAX_THREADS);
	__type(key, uint64_t);
	__type(value, struct followed_thread);
} threads SEC(".maps");

static __always_inline struct followed_thread *find_thread(const struct task_struct *task)
{
	uint64_t key = (uint64_t)task;
	return bpf_map_lookup_elem(&threads, &key);
}

static __always_inline void forget_thread(const struct task_struct *task)
{
	uint64_t key = (uint64_t)task;
	bpf_map_delete_elem(&threads, &key);
}

/* `flags` are those of bpf_map_update_elem(). */
static __always_inline void follow_thread(const struct task_struct *task, enum run_state state,
					  uint64_t now, uint64_t flags)
{
	uint64_t key = (uint64_t)task;
	struct followed_thread fresh = {
		.thread.times = { .since = now, .state = state, .seed = bpf_get_prandom_u32() },
		.born = now,
	};

	identify(task, &fresh.thread);
	if (!fresh.thread.tid)
		return; /* an idle task, or one outside the collector's pid namespace */
	fresh.next_sample[STATE_PREEMPTED] =
		sample_threshold(0, settings.interval, fresh.thread.times.seed);
	fresh.next_sample[STATE_BLOCKED] = fresh.next_sample[STATE_PREEMPTED];
	if (bpf_map_update_elem(&threads, &key, &fresh, flags) && !find_thread(task))
		__sync_fetch_and_add(&counters.ignored_threads, 1);
}

/* Adds the time since the last change, and up to `now`, to `spent_in`. Returns that time. */
static __always_inline uint64_t spend(struct thread_times *times, const enum run_state spent_in,
				      uint64_t now)
{
	uint64_t spent = now > times->since ? now - times->since : 0;

	times->totals[spent_in] += spent;
	times->since += spent;
	return spent;
}

static __always_inline void end_thread(const struct task_struct *task,
				       struct followed_thread *followed, uint64_t now)
{
	struct thread_times *times = &followed->thread.times;

	if (times->state == STATE_BLOCKED)
		spend(times, STATE_BLOCKED, now);
	else
		spend(times, STATE_RUNNING, now);
	times->state = STATE_NONE;

	struct capture_header end = { .time = now,
				      .kind = CAPTURE_END,
				      .thread = followed->thread };
	uint64_t key = (uint64_t)times->seed << 32 | (uint64_t)followed->thread.tid << 1 |
		       ENDED_THREAD_KEY;

	/* The entry cannot stay where it is, since the next new task may get the same address. */
	if (bpf_ringbuf_output(&records, &end, sizeof(end), wake_flags(sizeof(end))) &&
	    bpf_map_update_elem(&threads, &key, followed, BPF_ANY))
		__sync_fetch_and_add(&counters.ignored_threads, 1);
	forget_thread(task);
}

static __always_inline bool has_earned_sample(struct followed_thread *followed,
					      const enum run_state state)
{
	const struct thread_times *times = &followed->thread.times;
	if (times->totals[state] <= followed->next_sample[state])
		return false;

	uint64_t earned = samples_earned(times->totals[state], settings.interval, times->seed);
	followed->next_sample[state] = sample_threshold(earned, settings.interval, times->seed);
	return true;
}

/* Stores how long the thread waited in each state, and returns whether that earns a sample. */
static __always_inline bool end_wait(struct followed_thread *followed, bool cpu_was_idle,
				     uint64_t now, uint64_t waited[RUN_STATES])
{
	struct thread_times *times = &followed->thread.times;
	uint64_t woken_at = followed->woken_at;

	if (!woken_at || (cpu_was_idle && now - woken_at < MAX_IDLE_EXIT_TIME))
		woken_at = now;
	waited[STATE_BLOCKED] =
		times->state == STATE_BLOCKED ? spend(times, STATE_BLOCKED, woken_at) : 0;
	waited[STATE_PREEMPTED] = spend(times, STATE_PREEMPTED, now);
	times->state = STATE_RUNNING;
	followed->woken_at = 0;

	bool blocked_earned = has_earned_sample(followed, STATE_BLOCKED);
	return has_earned_sample(followed, STATE_PREEMPTED) || blocked_earned;
}

/*
 * Finds the thread if it is a target. No tracepoint is needed to see it join or leave the cgroup.
 */
static __always_inline struct followed_thread *find_running_thread(const struct task_struct *task,
								   uint64_t now)
{
	struct followed_thread *followed = find_thread(task);
	if (settings.targets != TARGETS_CGROUP || !followed == !is_in_target_cgroup(task))
		return followed;

	if (followed)
		end_thread(task, followed, now);
	else
		follow_thread(task, STATE_RUNNING, now, BPF_ANY);
	return find_thread(task);
}
