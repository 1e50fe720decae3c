// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/attach.h"

#include "collector/targets/thread_attacher.h"
#include "libbase/file.h"
#include "libmaps/cgroups.h"

struct open_context {
	struct sampler *sampler;
	bool starts_enabled;
};

static struct error *open_events(void *context, struct task_ids ids)
{
	const struct open_context *state = context;
	return sampler_attach_thread(state->sampler, (int)ids.tid, state->starts_enabled);
}

/* A thread that is not attached yet can create another, so scan until no new thread appears. */
struct error *attach_to_processes(const struct targets *targets, struct sampler *sampler,
				  struct pipeline *pipeline, bool starts_enabled,
				  bool *has_duplicates)
{
	const struct thread_attacher_options attach_options = {
		.ids = &targets->pids,
		.ids_are_matches = targets_are_by_name(targets),
		.descriptors_per_thread = sampler_events_per_thread(sampler),
		.open = open_events,
		.context = &(struct open_context){ sampler, starts_enabled },
	};
	CLEANUP(thread_attacher_deinit) struct thread_attacher attacher;
	thread_attacher_init(&attacher, attach_options);

	TRY(thread_attacher_check_ids(&attacher, "process"));
	TRY(thread_attacher_add_process_tree(&attacher));
	size_t attached_at_first = attacher.attached.count;
	for (uint32_t round = 1, seen = 0;
	     round < THREAD_ATTACHER_MAX_ROUNDS && seen != attacher.seen.count; round++) {
		seen = attacher.seen.count;
		TRY(thread_attacher_add_process_tree(&attacher));
	}
	if (!attacher.attached.count) {
		TRY(thread_attacher_take_denial(&attacher));
		return error_new("process %u has ended", targets->pids.items[0]);
	}
	if (attacher.denial)
		TRY(pipeline_add_note(pipeline,
				      "some processes are not recorded, because this user "
				      "may not trace them; root may"));

	*has_duplicates = attacher.attached.count > attached_at_first;
	FOR_EACH(ids, &attacher.attached)
		TRY(pipeline_attach(pipeline, *ids));
	return NULL;
}

/*
 * Other threads than the main one are looked up at their first sample. But the sample of a wait may
 * come only with the thread's exit, when its name is gone.
 */
static struct error *read_process(struct pipeline *pipeline, uint32_t pid)
{
	AUTO_VECTOR pid_vector tids = { 0 };

	TRY(pipeline_attach(pipeline, (struct task_ids){ pid, pid }));
	if (run_metadata_wall_interval(pipeline_get_options(pipeline)->metadata))
		TRY(procfs_list_threads(pid, &tids));
	FOR_EACH(tid, &tids)
		TRY(pipeline_attach(pipeline, (struct task_ids){ pid, *tid }));
	return NULL;
}

struct error *attach_to_cpu(const struct targets *targets, struct sampler *sampler, int cpu)
{
	AUTO_CLOSE int cgroup = -1;
	if (targets->cgroup)
		TRY(cgroup_open(targets->cgroup, &cgroup));
	return sampler_attach_cpu(sampler, cpu, cgroup);
}

struct error *attach_to_system(const struct targets *targets, struct sampler *sampler,
			       struct pipeline *pipeline)
{
	AUTO_CLOSE int cgroup = -1;
	if (targets->cgroup)
		TRY(cgroup_open(targets->cgroup, &cgroup));
	TRY(sampler_attach_system(sampler, cgroup));

	AUTO_VECTOR pid_vector pids = { 0 };
	TRY(procfs_list_processes(&pids));
	FOR_EACH(pid, &pids)
		TRY(read_process(pipeline, *pid));
	return NULL;
}
