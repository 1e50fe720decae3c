// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the targets' threads in /proc, with the state that each is in. */
#pragma once

#include "collector/sources/source.h"

/* `time` is just before the state was read. STATE_RUNNING stands for preempted threads too. */
typedef struct error *thread_visitor(void *context, struct task_ids ids, enum run_state state,
				     uint64_t time);

/* Unless the targets are a cgroup or the system, they are the processes that the pipeline knows. */
MUST_CHECK struct error *thread_scan(const struct targets *targets, const struct pipeline *pipeline,
				     thread_visitor *visit, void *context);
