// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: probe user|kernel. Says whether this user may sample that code, without asking hotbin. */
#include "burn.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.disabled = 1,
		.exclude_kernel = strcmp(argv[1], "user") == 0,
	};
	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		return 0;
	fprintf(stderr, "the kernel forbids sampling %s code: %s\n", argv[1], strerror(errno));
	return STATUS_SKIP;
}
