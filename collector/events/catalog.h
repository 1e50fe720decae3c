// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * libpfm4's tables: the PMUs, their events and their unit masks. Initializing the library takes
 * milliseconds, because it probes for each CPU model and walks the tracepoints, so that is done
 * only on demand.
 */
#pragma once

#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>

#include "libbase/buffer.h"

/* Call this before the other functions here. Calling it again costs nothing. */
MUST_CHECK struct error *catalog_start(void);

/* These four are iterators. `pmu` must be zeroed before the first call. */
bool catalog_next_pmu(pfm_pmu_info_t *pmu);

/* The same for the PMUs of this machine's CPU alone. */
bool catalog_next_core_pmu(pfm_pmu_info_t *pmu);

/* `index` starts as the PMU's first_event, and is moved past the event. */
bool catalog_next_event(int *index, pfm_event_info_t *event);

/* `index` starts as 0. Gives unit masks and modifiers alike. */
bool catalog_next_attribute(const pfm_event_info_t *event, int *index,
			    pfm_event_attr_info_t *attribute);

/* Finds a PMU that libpfm4 knows, whether or not this machine has it. */
bool catalog_find_pmu(const char *name, pfm_pmu_info_t *pmu);

/* Finds the event that `text` starts with, whatever attributes follow. */
bool catalog_find_event(const char *text, pfm_event_info_t *event);

/* Appends the event's display name. For the kernel's generic events, that is perf's alias. */
void catalog_put_name(struct buffer *out, const pfm_event_info_t *event);

/* What the event counts, or "". */
const char *catalog_description(const pfm_event_info_t *event);

/*
 * Describes a generic event by its PERF_COUNT_ name, as libpfm4 has no description for those. Does
 * not need catalog_start().
 */
const char *catalog_describe_generic(const char *constant);

/*
 * Returns libpfm4's status. Unless `full` is NULL, it gets the fully qualified event string, with
 * all defaults filled in, which the caller frees.
 */
int catalog_encode(const char *text, struct perf_event_attr *attr, char **full);

/* Explains why catalog_encode() returned `status` for `text`, and suggests similar names. */
RETURNS_ERROR struct error *catalog_explain(const char *text, int status);
RETURNS_ERROR struct error *catalog_explain_unknown_pmu(const char *name);
