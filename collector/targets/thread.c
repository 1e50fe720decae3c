// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/thread.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/thread.h"

/* The first version of struct sched_attr, which only recent C libraries declare. */
struct sched_attr_v0 {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime;
	uint64_t deadline;
	uint64_t period;
};

struct error *thread_start(pthread_t *thread, void *(*run)(void *context), void *context,
			   const char *purpose)
{
	int failure = thread_create(thread, THREAD_DEFAULT_STACK, run, context);
	if (!failure)
		return NULL;
	return error_hint(error_errno(failure, "cannot start the thread that %s", purpose),
			  "free some memory, or raise the limit on tasks: 'ulimit -u', or the "
			  "cgroup's pids.max");
}

void thread_raise_priority(void)
{
	/* On Linux, these two calls apply to the calling thread and not to the process. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	int nice = getpriority(PRIO_PROCESS, 0);

	/* Any user may ask for a short slice, which since Linux 6.12 preempts longer ones. */
	struct sched_attr_v0 scheduling = {
		.size = sizeof(scheduling),
		.policy = SCHED_OTHER,
		.nice = nice,
		.runtime = MILLISECOND / 10,
	};
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
