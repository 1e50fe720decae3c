// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/credentials.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/targets/thread.h"

/* Where both exist, the calls without a suffix take 16-bit ids. */
#ifdef SYS_setresuid32
#define SETGROUPS SYS_setgroups32
#define SETRESGID SYS_setresgid32
#define SETRESUID SYS_setresuid32
#else
#define SETGROUPS SYS_setgroups
#define SETRESGID SYS_setresgid
#define SETRESUID SYS_setresuid
#endif

/*
 * These are raw system calls, because the C library's wrappers change every thread. The real and
 * saved ids stay, or else the user could send signals to the collector through this thread.
 */
static struct error *drop_privileges(struct credentials user)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SETGROUPS, 0, NULL) < 0)
		return error_errno(errno, "setgroups");
	if (syscall(SETRESGID, -1, user.gid, -1) < 0)
		return error_errno(errno, "setresgid");
	if (syscall(SETRESUID, -1, user.uid, -1) < 0)
		return error_errno(errno, "setresuid");

	/* Capabilities survive setresuid() under SECBIT_NO_SETUID_FIXUP, and in all but root. */
	if (syscall(SYS_capset, &header, none) < 0)
		return error_errno(errno, "capset");
	return NULL;
}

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
		error_context(drop_privileges(job->user), "cannot switch to user %u and group %u",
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
