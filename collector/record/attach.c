// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/attach.h"

#include <errno.h>

#include "libbase/file.h"

/* A process that starts threads without pause always has new ones. Those inherit, by now. */
enum {
	MOST_ROUNDS = 5
};

struct attaching {
	const struct targets *targets;
	struct sampler *sampler;
	struct pipeline *pipeline;
	bool samples_at_once;
	SET(uint32_t) seen;
	task_vector followed;
};

static void attaching_deinit(struct attaching *attaching)
{
	table_deinit(&attaching->seen);
	vector_deinit(&attaching->followed);
}

static struct error *follow_thread(struct attaching *attaching, struct task_ids ids)
{
	struct error *err =
		sampler_follow_thread(attaching->sampler, (int)ids.tid, attaching->samples_at_once);
	if (!err)
		return vector_push(&attaching->followed, ids);

	bool is_foreign_child = targets_is_foreign_child(attaching->targets, ids, err);
	if (err->errnum != ESRCH && !is_foreign_child)
		return err;
	error_destroy(err);
	return is_foreign_child
		       ? pipeline_add_note(attaching->pipeline,
					   "some child processes are not recorded, because "
					   "this user may not trace them; root may")
		       : NULL;
}

static struct error *follow_new_threads(struct attaching *attaching)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(targets_list_threads(&attaching->targets->pids, &threads));
	TRY(targets_check_descriptors(threads.count,
				      sampler_events_per_thread(attaching->sampler)));

	FOR_EACH(ids, &threads) {
		if (table_find(&attaching->seen, &ids->tid))
			continue;
		TRY_ALLOC(table_intern(&attaching->seen, &ids->tid));
		TRY(follow_thread(attaching, *ids));
	}
	return NULL;
}

static struct error *read_state(struct pipeline *pipeline, struct task_ids ids)
{
	struct thread *thread;
	TRY(process_table_get(&pipeline->processes, ids, &thread));
	return process_table_refresh(&pipeline->processes, thread);
}

/* A thread that is not yet followed may start another meanwhile, so look until there is no news. */
static struct error *attach_to_processes(const struct targets *targets, struct sampler *sampler,
					 struct pipeline *pipeline, bool samples_at_once)
{
	CLEANUP(attaching_deinit)
	struct attaching attaching = { .targets = targets,
				       .sampler = sampler,
				       .pipeline = pipeline,
				       .samples_at_once = samples_at_once };

	TRY(targets_check_ids(&targets->pids, "process"));
	TRY(follow_new_threads(&attaching));
	size_t followed_at_first = attaching.followed.count;
	for (uint32_t round = 1, seen = 0; round < MOST_ROUNDS && seen != attaching.seen.count;
	     round++) {
		seen = attaching.seen.count;
		TRY(follow_new_threads(&attaching));
	}
	if (!attaching.followed.count)
		return error_new("process %u has ended", targets->pids.items[0]);

	pipeline->has_duplicates = attaching.followed.count > followed_at_first;
	FOR_EACH(ids, &attaching.followed)
		TRY(read_state(pipeline, *ids));
	return NULL;
}

static struct error *attach_to_system(const struct targets *targets, struct sampler *sampler,
				      struct pipeline *pipeline)
{
	AUTO_CLOSE int cgroup = -1;
	if (targets->cgroup)
		TRY(cgroup_open(targets->cgroup, &cgroup));
	TRY(sampler_follow_system(sampler, cgroup));

	/* Other threads are looked up at their first sample. */
	AUTO_VECTOR pid_vector pids = { 0 };
	TRY(procfs_list_processes(&pids));
	FOR_EACH(pid, &pids)
		TRY(read_state(pipeline, (struct task_ids){ *pid, *pid }));
	return NULL;
}

struct error *attach(const struct targets *targets, struct sampler *sampler,
		     struct pipeline *pipeline, bool samples_at_once)
{
	return targets->pids.count
		       ? attach_to_processes(targets, sampler, pipeline, samples_at_once)
		       : attach_to_system(targets, sampler, pipeline);
}
