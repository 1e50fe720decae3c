// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/attach.h"

#include "collector/targets/thread_attacher.h"
#include "libbase/file.h"
#include "libmaps/cgroups.h"

struct opening {
	struct sampler *sampler;
	bool samples_at_once;
};

static struct error *open_events(void *context, struct task_ids ids)
{
	const struct opening *opening = context;
	return sampler_attach_thread(opening->sampler, (int)ids.tid, opening->samples_at_once);
}

/* A thread that has no events yet may start another meanwhile, so list them until none is new. */
struct error *attach_to_processes(const struct targets *targets, struct sampler *sampler,
				  struct pipeline *pipeline, bool samples_at_once,
				  bool *has_duplicates)
{
	CLEANUP(thread_attacher_deinit)
	struct thread_attacher thread_attacher = {
		.named = &targets->pids,
		.descriptors_per_thread = sampler_events_per_thread(sampler),
		.open = open_events,
		.context = &(struct opening){ sampler, samples_at_once },
	};

	TRY(targets_check_ids(&targets->pids, "process"));
	TRY(thread_attacher_add_process_tree(&thread_attacher));
	size_t followed_at_first = thread_attacher.followed.count;
	for (uint32_t round = 1, seen = 0;
	     round < THREAD_ATTACHER_MAX_ROUNDS && seen != thread_attacher.seen.count; round++) {
		seen = thread_attacher.seen.count;
		TRY(thread_attacher_add_process_tree(&thread_attacher));
	}
	if (!thread_attacher.followed.count)
		return error_new("process %u has ended", targets->pids.items[0]);
	if (thread_attacher.has_foreign_children)
		TRY(pipeline_add_note(pipeline, "some child processes are not recorded, because "
						"this user may not trace them; root may"));

	*has_duplicates = thread_attacher.followed.count > followed_at_first;
	FOR_EACH(ids, &thread_attacher.followed)
		TRY(pipeline_attach(pipeline, *ids));
	return NULL;
}

struct error *attach_to_system(const struct targets *targets, struct sampler *sampler,
			       struct pipeline *pipeline)
{
	AUTO_CLOSE int cgroup = -1;
	if (targets->cgroup)
		TRY(cgroup_open(targets->cgroup, &cgroup));
	TRY(sampler_attach_system(sampler, cgroup));

	/* Other threads are looked up at their first sample. */
	AUTO_VECTOR pid_vector pids = { 0 };
	TRY(procfs_list_processes(&pids));
	FOR_EACH(pid, &pids)
		TRY(pipeline_attach(pipeline, (struct task_ids){ *pid, *pid }));
	return NULL;
}
