// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/open.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/file.h"

int event_open(const struct perf_event_attr *attr, int pid, int cpu, unsigned long flags)
{
	/* The kernel writes its own size into an attr that it finds too large. */
	struct perf_event_attr copy = *attr;
	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

int event_probe(const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr idle = *attr;
	idle.disabled = 1;
	AUTO_CLOSE int fd = event_open(&idle, 0, cpu, 0);
	return fd < 0 ? errno : 0;
}
