// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* A task's ids and cgroup, as perf's own records would give them to the collector. */
#pragma once

#include "collector/sources/bpf/kernel/state.h"

enum {
	MAX_PID_NAMESPACE_LEVEL = 32,
	MAX_CGROUP_DEPTH = 32,
};

#define TASK_RELEASED UINT32_MAX

/* The id is 0 if the task is outside the collector's pid namespace. */
static __noinline uint32_t id_in_our_namespace(const struct pid *pid)
{
	if (!pid)
		return TASK_RELEASED;

	unsigned deepest = BPF_CORE_READ(pid, level);
	for (unsigned level = 1; level <= deepest && level <= MAX_PID_NAMESPACE_LEVEL; level++) {
		const struct upid *id = (const void *)((const char *)pid->numbers +
						       level * bpf_core_type_size(struct upid));
		if (BPF_CORE_READ(id, ns, ns.inum) == settings.pid_namespace)
			return (uint32_t)BPF_CORE_READ(id, nr);
	}
	return 0;
}

static __always_inline uint32_t pid_of(const struct task_struct *task)
{
	return settings.pid_namespace
		       ? id_in_our_namespace(BPF_CORE_READ(task, group_leader, thread_pid))
		       : (uint32_t)task->tgid;
}

static __always_inline uint32_t tid_of(const struct task_struct *task)
{
	return settings.pid_namespace ? id_in_our_namespace(BPF_CORE_READ(task, thread_pid))
				      : (uint32_t)task->pid;
}

/* Its cgroup in the hierarchy of the perf_event controller, which need not be cgroup v2. */
static __always_inline const struct cgroup_subsys_state *
perf_cgroup_of(const struct task_struct *task)
{
	struct cgroup_subsys_state *const *controllers = task->cgroups->subsys;
	return controllers[bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id)];
}

static __always_inline uint64_t cgroup_of(const struct task_struct *task)
{
	return settings.has_cgroups ? perf_cgroup_of(task)->cgroup->kn->id : 0;
}

static __always_inline bool is_in_target_cgroup(const struct task_struct *task)
{
	const struct cgroup_subsys_state *group = perf_cgroup_of(task);

	for (int depth = 0; group && depth < MAX_CGROUP_DEPTH; depth++, group = group->parent) {
		if (group->cgroup->kn->id == settings.cgroup)
			return true;
	}
	return false;
}

static __always_inline void identify(const struct task_struct *task, struct capture_thread *thread)
{
	thread->pid = pid_of(task);
	thread->tid = tid_of(task);
	thread->cgroup = cgroup_of(task);
}
