// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/open.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libbase/file.h"

/* config3 follows the last member of the previous version of the struct. */
#define CONFIG3_WORD (128 / sizeof(uint64_t))

int event_open_with_config3(const struct perf_event_attr *attr, uint64_t config3, int pid, int cpu,
			    unsigned long flags)
{
	/* This is a copy, because the kernel writes its own size into an attr that is too large. */
	union {
		struct perf_event_attr attr;
		uint64_t words[CONFIG3_WORD + 1];
	} copy = { .words = { 0 } };

	copy.attr = *attr;
	if (config3) {
		copy.words[CONFIG3_WORD] = config3;
		copy.attr.size = sizeof(copy);
	}
	return (int)syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

int event_open(const struct perf_event_attr *attr, int pid, int cpu, unsigned long flags)
{
	return event_open_with_config3(attr, 0, pid, cpu, flags);
}

int event_probe(const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr idle = *attr;
	idle.disabled = 1;
	AUTO_CLOSE int fd = event_open(&idle, 0, cpu, 0);
	return fd < 0 ? errno : 0;
}
