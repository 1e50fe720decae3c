// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's counters: one for each event, core type, and thread or CPU. */
#pragma once

#include "collector/count/scaling.h"
#include "collector/events/event.h"

/* A thread, or else a CPU. The other is -1. */
struct count_target {
	int tid;
	int cpu;
	bool is_inherited; /* attr.inherit: new threads and children are counted with it */
	bool awaits_exec;  /* attr.enable_on_exec, instead of counters_start() */
};

struct counter {
	int fd;
	size_t event;
	struct count_target target;
	struct counter_reading last;
};

struct counters {
	const struct event_list *events;
	cpu_vector online;
	VECTOR(struct counter) open; /* sorted by target, and then by event */
};

struct count_row {
	const struct event *event;
	int id; /* the thread or CPU, or -1 for all together */
	struct total total;
};

typedef VECTOR(struct count_row) count_row_vector;

MUST_CHECK struct error *counters_init(struct counters *counters, const struct event_list *events);
void counters_deinit(struct counters *counters);

/* Opens all events for the target, or none. A thread gets no CPU-wide events. */
MUST_CHECK struct error *counters_add(struct counters *counters, struct count_target target);

/* Opens those on the CPUs that their PMUs name. */
MUST_CHECK struct error *counters_add_cpu_wide(struct counters *counters);
MUST_CHECK struct error *counters_start(const struct counters *counters);

/* Adds to the empty `rows` what was counted since the last call. */
MUST_CHECK struct error *counters_read(struct counters *counters, bool per_target,
				       count_row_vector *rows);

/* Closing also removes the inherited copies. counters_add() may be called again afterwards. */
void counters_close(struct counters *counters);
