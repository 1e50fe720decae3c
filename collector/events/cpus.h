// SPDX-License-Identifier: GPL-3.0-or-later
/* CPU topology and model, from sysfs and /proc. `sys` is NULL, or a fake /sys for tests. */
#pragma once

#include "collector/events/event.h"
#include "libbase/buffer.h"

/* Reads a list such as "0,2-3", and replaces `cpus` with its members in rising order. */
MUST_CHECK struct error *cpus_parse(const char *text, cpu_vector *cpus);

/* The same for the list in a file. */
MUST_CHECK struct error *cpus_read(const char *path, cpu_vector *cpus);

/* The online CPUs in rising order. */
MUST_CHECK struct error *cpus_online(const char *sys, cpu_vector *cpus);

/* The CPUs that are installed, online or not. Gives none if the kernel does not say. */
MUST_CHECK struct error *cpus_present(cpu_vector *cpus);

bool cpus_contain(const cpu_vector *cpus, int cpu);

/* Keeps only the `cpus` that are among the `others`. */
void cpus_intersect(cpu_vector *cpus, const cpu_vector *others);

/* How the PMU of `cpu` counts the event, or NULL if it cannot. */
const struct event_encoding *cpus_encoding_for(const struct event *event, int cpu);

/* Appends a note if only some of `cpus` can count the event, and fails if none can. */
MUST_CHECK struct error *cpus_note_partial_event(const struct event *event, const cpu_vector *cpus,
						 struct buffer *note);

/* What cannot be found out is left empty or zero. */
struct cpu_model {
	char name[128];
	uint32_t khz; /* at this moment */
};

/* Reads only the first CPU's entry, because all of /proc/cpuinfo is slow on a large machine. */
struct cpu_model cpus_model(void);

/* The clock rate of this machine's CPUs in kHz, or a typical one if the kernel does not tell. */
uint64_t cpus_khz(void);
