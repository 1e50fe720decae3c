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
 * Finds the PMU with this name, or else its instances, as perf does: "imc", "uncore_imc" and "imc*"
 * stand for each uncore_imc_N, and "cpu" for each core type. NULL finds all PMUs. `found` starts
 * empty, here and below.
 */
MUST_CHECK struct error *pmus_find(const char *sys, const char *name, pmu_vector *found);

MUST_CHECK struct error *pmus_find_by_alias(const char *sys, const char *alias, pmu_vector *found);

/* Finds the PMUs of a hybrid CPU, in the order of their types. Other machines have none. */
MUST_CHECK struct error *pmus_find_core_types(const char *sys, pmu_vector *found);

/* Whether their counts can be added: they are core types, or instances of one PMU. */
bool pmus_are_alike(const struct pmu *one, const struct pmu *other);

/* The error for a `name` that matched nothing. It suggests similar names. */
RETURNS_ERROR struct error *pmus_explain_unknown(const char *sys, const char *name);

/* The online CPUs on which the PMU's events are opened. */
MUST_CHECK struct error *pmu_cpus(const struct pmu *pmu, const char *sys, cpu_vector *cpus);

MUST_CHECK struct error *pmu_list_terms(const struct pmu *pmu, struct sysfs_names *terms);
MUST_CHECK struct error *pmu_list_aliases(const struct pmu *pmu, struct sysfs_names *aliases);

struct pmu_event {
	struct perf_event_attr attr;
	__u64 config3;
	double scale;		     /* of the alias that was used, or 0 */
	char unit[SYSFS_LINE_BYTES]; /* likewise, or "" */
};

/* Encodes a comma list of an alias and TERM[=VALUE]. As in perf, terms add to the alias's bits. */
MUST_CHECK struct error *pmu_encode(const struct pmu *pmu, const char *terms,
				    struct pmu_event *event);
