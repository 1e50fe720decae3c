// SPDX-License-Identifier: GPL-3.0-or-later
/* A library to preload, which stops the collector once its events are open and before it reads. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

int epoll_create1(int flags)
{
	static int calls;
	if (calls++ == 0)
		raise(SIGSTOP);
	return (int)syscall(SYS_epoll_create1, flags);
}
