// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * The members of the kernel's structures that the programs read. libbpf finds each by name in the
 * running kernel's BTF (CO-RE), so their order here does not matter.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define KERNEL_STRUCT struct __attribute__((preserve_access_index))

/* From <linux/sched.h>. */
enum {
	TASK_RUNNING = 0,
	TASK_DEAD = 0x80,
	PF_IO_WORKER = 0x10,
	PF_KTHREAD = 0x200000,
};

KERNEL_STRUCT ns_common
{
	unsigned inum;
};

KERNEL_STRUCT pid_namespace
{
	struct ns_common ns;
};

KERNEL_STRUCT upid
{
	int nr;
	struct pid_namespace *ns;
};

KERNEL_STRUCT pid
{
	unsigned level;
	struct upid numbers[1];
};

KERNEL_STRUCT kernfs_node
{
	uint64_t id;
};

KERNEL_STRUCT cgroup
{
	struct kernfs_node *kn;
};

KERNEL_STRUCT cgroup_subsys_state
{
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

enum cgroup_subsys_id {
	perf_event_cgrp_id
};

KERNEL_STRUCT css_set
{
	struct cgroup_subsys_state *subsys[1];
};

KERNEL_STRUCT mm_struct
{
	unsigned long start_code;
	unsigned long end_code;
	unsigned long start_stack;
};

KERNEL_STRUCT vm_area_struct
{
	unsigned long vm_end;
};

KERNEL_STRUCT task_struct
{
	unsigned flags;
	unsigned __state;
	int exit_state;
	int on_cpu;
	int pid;
	int tgid;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct task_struct *real_parent;
	struct pid *thread_pid;
	struct css_set *cgroups;
};

/* A task has one context of perf events since Linux 6.2, and had two before. */
KERNEL_STRUCT task_struct___one_context
{
	void *perf_event_ctxp;
};

KERNEL_STRUCT task_struct___two_contexts
{
	void *perf_event_ctxp[2];
};

KERNEL_STRUCT perf_event
{
	uint64_t id;
	struct perf_event *parent;
};

KERNEL_STRUCT bpf_perf_event_data_kern
{
	struct perf_event *event;
};

KERNEL_STRUCT bpf_iter__task
{
	struct task_struct *task;
};
