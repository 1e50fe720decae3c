// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The PMUs that the kernel describes in /sys/bus/event_source/devices. Each has a type, terms that
 * stand for bits of perf_event_attr, and aliases that name lists of terms. `sys` is NULL, or a fake
 * /sys for tests.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/events/sysfs.h"

struct pmu {
	char *directory;
	const char *name; /* the end of `directory` */
	uint32_t type;
	bool is_core;	  /* it counts the CPU's own events */
	bool is_cpu_wide; /* see struct event */
};

typedef VECTOR(struct pmu) pmu_vector;

void pmus_deinit(pmu_vector *pmus);

/*
 * Finds the PMU with this name, or else its instances, as perf does: "imc" and "uncore_imc" stand
 * for each uncore_imc_N, and "cpu" for each core type. NULL finds all PMUs.
 */
MUST_CHECK struct error *pmus_find(const char *sys, const char *name, pmu_vector *found);

/* The error for a `name` that matched nothing. It suggests similar names. */
RETURNS_ERROR struct error *pmus_explain_unknown(const char *sys, const char *name);

/* The online CPUs on which the PMU's events are opened. */
MUST_CHECK struct error *pmu_cpus(const struct pmu *pmu, const char *sys, cpu_vector *cpus);

MUST_CHECK struct error *pmu_list_terms(const struct pmu *pmu, sysfs_names *terms);
MUST_CHECK struct error *pmu_list_aliases(const struct pmu *pmu, sysfs_names *aliases);

struct pmu_event {
	struct perf_event_attr attr;
	double scale;		     /* of the alias that was used, or 0 */
	char unit[SYSFS_LINE_BYTES]; /* likewise, or "" */
};

/* Encodes a comma list of aliases and TERM[=VALUE]. As in perf, a term adds its bits to the
 * alias's. */
MUST_CHECK struct error *pmu_encode(const struct pmu *pmu, const char *terms,
				    struct pmu_event *event);
