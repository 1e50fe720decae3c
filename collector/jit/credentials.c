// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/credentials.h"

#include <unistd.h>

#include "collector/targets/thread.h"

struct job {
	struct credentials user;
	unprivileged_action *action;
	void *context;
	struct error *result;
};

static void *run_job(void *context)
{
	struct job *job = context;

	job->result =
		error_context(privileges_act_as(job->user), "cannot switch to user %u and group %u",
			      job->user.uid, job->user.gid);
	if (!job->result)
		job->result = job->action(job->context);
	return NULL;
}

struct error *run_as(struct credentials user, unprivileged_action *action, void *context)
{
	struct job job = { .user = user, .action = action, .context = context };
	pthread_t thread;

	if (user.uid == geteuid() && user.gid == getegid())
		return action(context);
	TRY(thread_start(&thread, run_job, &job, "acts as another user"));
	pthread_join(thread, NULL);
	return job.result;
}
