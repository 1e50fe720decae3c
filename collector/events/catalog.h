// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * libpfm4's tables: the PMUs, their events and their unit masks. Starting the library takes
 * milliseconds, since it probes for each CPU model and walks the tracepoints, so do it only on
 * need.
 */
#pragma once

#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>

#include "libbase/buffer.h"

/* Needed before all else here. Repeating it costs nothing. */
MUST_CHECK struct error *catalog_start(void);

/* These three step through a table. The PMU starts as all zeroes. */
bool catalog_next_pmu(pfm_pmu_info_t *pmu);

/* `index` starts as the PMU's first_event, and is moved past the event. */
bool catalog_next_event(int *index, pfm_event_info_t *event);

/* `index` starts as 0. Gives unit masks and modifiers alike. */
bool catalog_next_attribute(const pfm_event_info_t *event, int *index,
			    pfm_event_attr_info_t *attribute);

/* Finds a PMU that libpfm4 knows, whether or not this machine has it. */
bool catalog_find_pmu(const char *name, pfm_pmu_info_t *pmu);

/* Finds the event that `text` starts with, whatever attributes follow. */
bool catalog_find_event(const char *text, pfm_event_info_t *event);

/* Appends the name that users know: for the kernel's generic events, the one that perf has too. */
void catalog_put_name(struct buffer *out, const pfm_event_info_t *event);

/* What the event counts, or "". */
const char *catalog_description(const pfm_event_info_t *event);

/* The same by a PERF_COUNT_ name, which is all that libpfm4 says of those. Needs no start. */
const char *catalog_describe_generic(const char *constant);

/* Returns libpfm4's status. `full`, unless NULL, gets the text with its defaults, to be freed. */
int catalog_encode(const char *text, struct perf_event_attr *attr, char **full);

/* Why catalog_encode() gave `status` for `text`, with the nearest names as the remedy. */
RETURNS_ERROR struct error *catalog_explain(const char *text, int status);
RETURNS_ERROR struct error *catalog_explain_unknown_pmu(const char *name);
