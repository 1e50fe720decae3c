// SPDX-License-Identifier: GPL-3.0-or-later
/* A run's metadata: the machine, the command and the events. */
#pragma once

#include <linux/perf_event.h>

#include "libsession/profile.h"

/* Like struct profile_event, with its strings not yet interned. */
struct event_metadata {
	struct profile_event event;
	const char *name;
	const char *description;
	const char *unit_mask_name;
};

/* Fills in everything except the strings and the unit mask. */
struct profile_event event_of_attr(const struct perf_event_attr *attr);

/* Like struct profile_run. The strings are not owned, and any of them may be NULL. */
struct run_metadata {
	struct profile_run run;
	const char *command;
	const char *host;
	const char *kernel_release;
	const char *architecture;
	const char *cpu_model;
	const char *vmlinux;
	struct clock_link clock_link; /* if an imported recording has one */
	VECTOR(struct event_metadata) events;
};

/* The nanoseconds that one sample stands for, if the run's event is an EVENT_WALL. Otherwise 0. */
uint64_t run_metadata_wall_interval(const struct run_metadata *metadata);

/* Defines the run and its events, and stores each event's id in `event_ids`. */
MUST_CHECK struct error *run_metadata_define(const struct run_metadata *metadata,
					     struct profile *profile, event_id *event_ids);
