// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/switches/thread_scan.h"

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libmaps/cgroups.h"

static struct error *visit_thread(struct task_ids ids, thread_visitor *visit, void *context)
{
	uint64_t time = clock_now(CLOCK_MONOTONIC);
	char letter = procfs_read_state(ids.pid, ids.tid);

	if (!letter || letter == 'Z' || letter == 'X')
		return NULL;
	return visit(context, ids, letter == 'R' ? STATE_RUNNING : STATE_BLOCKED, time);
}

static struct error *scan_cgroup(const char *path, thread_visitor *visit, void *context)
{
	AUTO_CLOSE int cgroup = -1;
	AUTO_VECTOR pid_vector tids = { 0 };

	/* A cgroup that was removed has no threads. */
	struct error *err = cgroup_open(path, &cgroup);
	if (err)
		return error_ignore_unless_oom(err);
	TRY(cgroup_list_threads(cgroup, &tids));
	FOR_EACH(tid, &tids) {
		struct procfs_status status;
		if (procfs_read_status(*tid, &status))
			TRY(visit_thread((struct task_ids){ status.pid, *tid }, visit, context));
	}
	return NULL;
}

struct error *thread_scan(const struct targets *targets, const struct pipeline *pipeline,
			  thread_visitor *visit, void *context)
{
	AUTO_VECTOR pid_vector pids = { 0 };
	AUTO_VECTOR pid_vector tids = { 0 };

	if (targets->cgroup)
		return scan_cgroup(targets->cgroup, visit, context);
	TRY(targets->is_system_wide ? procfs_list_processes(&pids)
				    : pipeline_list_processes(pipeline, &pids));
	FOR_EACH(pid, &pids) {
		TRY(procfs_list_threads(*pid, &tids));
		FOR_EACH(tid, &tids)
			TRY(visit_thread((struct task_ids){ *pid, *tid }, visit, context));
	}
	return NULL;
}
