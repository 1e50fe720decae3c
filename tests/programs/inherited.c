// SPDX-License-Identifier: GPL-3.0-or-later
/* Prints all that a process inherits, apart from what differs from one run to the next. */
#include "burn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
	for (int i = 0; i < argc; i++)
		printf("argument %s\n", argv[i]);
	for (char **variable = environ; *variable; variable++)
		printf("environment %s\n", *variable);

	sigset_t blocked;
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction action;
		if (sigismember(&blocked, signal) == 1)
			printf("blocked %d\n", signal);
		if (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			printf("ignored %d\n", signal);
	}

	for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++) {
		struct rlimit limit;
		REQUIRE(getrlimit(resource, &limit) == 0);
		printf("limit %u %ju %ju\n", resource, (uintmax_t)limit.rlim_cur,
		       (uintmax_t)limit.rlim_max);
	}

	for (int fd = 0; fd < 1024; fd++) {
		int flags = fcntl(fd, F_GETFL);
		if (flags >= 0)
			printf("descriptor %d %#x\n", fd, (unsigned)flags);
	}

	cpu_set_t cpus;
	REQUIRE(sched_getaffinity(0, sizeof(cpus), &cpus) == 0);
	printf("cpus %d\n", CPU_COUNT(&cpus));
	printf("scheduling %d %d\n", sched_getscheduler(0), getpriority(PRIO_PROCESS, 0));
	printf("group %d session %d\n", getpgrp(), getsid(0));
	printf("umask %o personality %x\n", umask(0), (unsigned)personality(0xffffffff));
	return 0;
}
