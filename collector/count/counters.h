// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's counters: one for each event, kind of core, and thread or CPU. */
#pragma once

#include "collector/count/scaling.h"
#include "collector/events/event.h"

/* A thread, or else a CPU. The other is -1. */
struct counted {
	int tid;
	int cpu;
	bool is_inherited; /* what the thread starts from now on counts as its own */
	bool awaits_exec;  /* its counters start then, and not with counters_start() */
};

struct counter {
	int fd;
	size_t event;
	struct counted subject;
	struct counter_reading last;
};

struct counters {
	const struct event_list *events;
	VECTOR(struct counter) open; /* by subject, and then by event */
};

struct count_row {
	const struct event *event;
	int id; /* the thread or CPU, or -1 for all together */
	struct total total;
};

typedef VECTOR(struct count_row) count_row_vector;

/* Opens all events for the subject, or none. */
MUST_CHECK struct error *counters_add(struct counters *counters, struct counted subject);
MUST_CHECK struct error *counters_start(const struct counters *counters);

/* Adds to the empty `rows` what was counted since the last call. */
MUST_CHECK struct error *counters_read(struct counters *counters, bool per_subject,
				       count_row_vector *rows);

/* Also removes the copies that were inherited. More may be added afterwards. */
void counters_close(struct counters *counters);
