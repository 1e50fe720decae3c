// SPDX-License-Identifier: GPL-3.0-or-later
/* perf_event_open(2). All descriptors close on exec. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Returns -1 and sets errno on failure. event_explain_open_error() turns that into a message. */
int event_open(const struct perf_event_attr *attr, int pid, int cpu, unsigned long flags);

/* The same with attr.config3, which the headers of kernels before Linux 6.3 do not declare. */
int event_open_with_config3(const struct perf_event_attr *attr, uint64_t config3, int pid, int cpu,
			    unsigned long flags);

/* Returns 0 if the event opens on this process, or else an errno value. */
int event_probe(const struct perf_event_attr *attr, int cpu);
