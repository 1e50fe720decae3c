// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * The BPF programs. on_event() runs for each sample of a perf event. The others are loaded only for
 * wall-clock time: they follow the target threads through the scheduler.
 */
#include "collector/sources/bpf/kernel/sample.h"
#include "collector/sources/bpf/kernel/threads.h"

/* The kernel offers the helpers that read memory only to programs under its own licence. */
const char licence[] SEC("license") = "GPL";

enum {
	MAX_PROCESS_DEPTH = 64
};

/* The pids that the user gave. The collector chooses the size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, uint32_t);
	__type(value, bool);
} roots SEC(".maps");

/* A tracepoint's arguments come as an array of 64-bit words. */
#define TASK_ARGUMENT(arguments, index) ((struct task_struct *)(arguments)[index])

/* What on_event() returns. */
enum {
	SAMPLE_TAKEN = 0,
	LET_PERF_SAMPLE = 1,
};

/* An inherited event has the id of its parent in perf's samples. */
static __always_inline uint64_t event_id_of(const struct bpf_perf_event_data *context)
{
	const struct perf_event *event =
		BPF_CORE_READ((const struct bpf_perf_event_data_kern *)context, event);
	const struct perf_event *parent = BPF_CORE_READ(event, parent);

	if (parent)
		event = parent;
	return BPF_CORE_READ(event, id);
}

SEC("perf_event")
int on_event(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct workspace *work = workspace_for(CAPTURE_EVENT);
	if (!work)
		return LET_PERF_SAMPLE;

	struct capture_header *header = &work->sample.header;
	header->time = bpf_ktime_get_ns();
	work->sample.event.period = context->sample_period;
	cpu_describe_event(&context->regs, &work->sample);
	work->sample.event.id = event_id_of(context);
	if (!settings.interval) {
		identify(task, &header->thread);
		return write_sample(context, work, CAPTURE_EVENT) ? SAMPLE_TAKEN : LET_PERF_SAMPLE;
	}

	struct followed_thread *followed = find_running_thread(task, header->time);
	if (!followed)
		return SAMPLE_TAKEN;
	followed->thread.times.state = STATE_RUNNING; /* a scan may have found it about to sleep */
	followed->thread.cgroup = cgroup_of(task);
	header->thread = followed->thread;
	if (!write_sample(context, work, CAPTURE_EVENT))
		__sync_fetch_and_add(&counters.dropped_stacks, 1);
	return SAMPLE_TAKEN;
}

static __always_inline void switch_out(const struct task_struct *task, bool is_preempted,
				       uint64_t task_state, uint64_t now)
{
	struct followed_thread *followed = find_running_thread(task, now);
	if (!followed)
		return;

	struct thread_times *times = &followed->thread.times;
	spend(times, STATE_RUNNING, now);
	followed->woken_at = 0;
	if (task_state == TASK_DEAD)
		end_thread(task, followed, now);
	else
		times->state = is_preempted || task_state == TASK_RUNNING ? STATE_PREEMPTED
									  : STATE_BLOCKED;
}

/* The task's memory may not be mapped yet, so sample_wait() takes its stack. */
static __always_inline void switch_in(const struct task_struct *task,
				      struct followed_thread *followed, bool cpu_was_idle,
				      uint64_t now)
{
	struct workspace *work = workspace_for(CAPTURE_WAIT);
	uint64_t waited[RUN_STATES] = { 0 };
	if (!work || !end_wait(followed, cpu_was_idle, now, waited) || is_paused)
		return;

	followed->thread.cgroup = cgroup_of(task);
	work->sample.header.time = now;
	work->sample.header.thread = followed->thread;
	__builtin_memcpy(work->sample.waited, waited, sizeof(waited));
	work->owes_wait = true;
}

/* The arguments are: is_preempted, previous, next, and the previous task's state. */
SEC("tp_btf/sched_switch")
int on_switch(const uint64_t *arguments)
{
	const struct task_struct *previous = TASK_ARGUMENT(arguments, 1);
	const struct task_struct *next = TASK_ARGUMENT(arguments, 2);
	uint64_t now = bpf_ktime_get_ns();

	if (previous->pid)
		switch_out(previous, arguments[0], arguments[3], now);

	struct followed_thread *followed = next->pid ? find_thread(next) : NULL;
	if (followed)
		switch_in(next, followed, !previous->pid, now);
	return 0;
}

/*
 * Some kernels do not report a switch away from certain tasks. The thread that follows such a task
 * is then still waiting according to its entry, and its whole wait would count as running.
 */
static __always_inline void end_unreported_wait(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct followed_thread *followed = task->pid ? find_thread(task) : NULL;

	if (followed && followed->thread.times.state != STATE_RUNNING)
		switch_in(task, followed, false, bpf_ktime_get_ns());
}

static __always_inline int sample_wait(void *context)
{
	end_unreported_wait();

	struct workspace *work = workspace_for(CAPTURE_WAIT);
	if (!work || !work->owes_wait)
		return 0;

	work->owes_wait = false;
	if (!write_sample(context, work, CAPTURE_WAIT))
		__sync_fetch_and_add(&counters.dropped_stacks, 1);
	return 0;
}

SEC("tp_btf/sched_exit_tp")
int after_switch(void *context)
{
	return sample_wait(context);
}

/* For kernels without that tracepoint. The collector attaches it to finish_task_switch(). */
SEC("kprobe")
int after_switch_probe(void *context)
{
	return sample_wait(context);
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(const uint64_t *arguments)
{
	struct followed_thread *followed = find_thread(TASK_ARGUMENT(arguments, 0));
	if (followed && followed->thread.times.state == STATE_BLOCKED)
		followed->woken_at = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int on_new_task(const uint64_t *arguments)
{
	const struct task_struct *child = TASK_ARGUMENT(arguments, 0);
	bool is_target = settings.targets == TARGETS_CGROUP
				 ? is_in_target_cgroup(child)
				 : settings.targets == TARGETS_SYSTEM ||
					   find_thread(bpf_get_current_task_btf());

	if (is_target)
		follow_thread(child, STATE_PREEMPTED, bpf_ktime_get_ns(), BPF_ANY);
	return 0;
}

static __always_inline bool has_perf_events(const struct task_struct *task)
{
	const struct task_struct___one_context *one = (const void *)task;
	const struct task_struct___two_contexts *two = (const void *)task;

	if (bpf_core_field_exists(one->perf_event_ctxp))
		return one->perf_event_ctxp;
	return two->perf_event_ctxp[0] || two->perf_event_ctxp[1];
}

SEC("tp_btf/sched_process_exec")
int on_exec(const uint64_t *arguments)
{
	const struct task_struct *task = TASK_ARGUMENT(arguments, 0);
	struct followed_thread *followed = find_thread(task);
	uint64_t now = bpf_ktime_get_ns();
	uint32_t tid = tid_of(task);
	if (!followed && (!settings.command_pid || tid != settings.command_pid))
		return 0;

	/* A set-user-ID program loses its events, so nothing would report its mappings. */
	bool is_per_task =
		settings.targets == TARGETS_COMMAND || settings.targets == TARGETS_PROCESSES;
	bool is_target = !is_per_task || has_perf_events(task);

	/* If another thread than the main one calls exec, it takes the main one's id. */
	if (followed && is_target && followed->thread.tid == tid)
		return 0;
	if (followed)
		end_thread(task, followed, now);
	if (is_target)
		follow_thread(task, STATE_RUNNING, now, BPF_ANY);
	return 0;
}

static __always_inline bool descends_from_root(const struct task_struct *task)
{
	for (int depth = 0; task->pid && depth < MAX_PROCESS_DEPTH;
	     depth++, task = task->real_parent) {
		uint32_t pid = pid_of(task);
		if (pid == settings.collector_pid)
			return false;
		if (bpf_map_lookup_elem(&roots, &pid))
			return true;
	}
	return false;
}

static __always_inline enum run_state state_of(const struct task_struct *task)
{
	if (*(const volatile unsigned *)&task->__state != TASK_RUNNING)
		return STATE_BLOCKED;
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) ? STATE_RUNNING : STATE_PREEMPTED;
}

/* Runs for every task when the collector asks, to find targets that need not switch or fork. */
SEC("iter/task")
int scan_task(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	if (!task || task->exit_state)
		return 0;

	struct followed_thread *followed = find_thread(task);
	uint64_t now = bpf_ktime_get_ns();
	if (settings.targets == TARGETS_CGROUP && !is_in_target_cgroup(task)) {
		/* One that is awake notices this itself, and may be changing its entry now. */
		if (followed && followed->thread.times.state == STATE_BLOCKED &&
		    !followed->woken_at)
			end_thread(task, followed, now);
		return 0;
	}
	if (followed || (settings.targets == TARGETS_PROCESSES &&
			 !(has_perf_events(task) && descends_from_root(task))))
		return 0;
	follow_thread(task, state_of(task), now, BPF_NOEXIST);

	/* The task may have switched, or exited, just before its entry was there to be updated. */
	followed = find_thread(task);
	if (*(const volatile int *)&task->exit_state)
		forget_thread(task);
	else if (followed && followed->thread.times.since == now)
		followed->thread.times.state = state_of(task);
	return 0;
}
