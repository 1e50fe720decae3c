// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/catalog.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "libbase/suggestions.h"
#include "libbase/text.h"

/* libpfm4 accepts either character between an event and its attributes. */
#define SEPARATORS ":."

struct error *catalog_start(void)
{
	int status = pfm_initialize();
	return status == PFM_SUCCESS
		       ? NULL
		       : error_new("libpfm4 does not start: %s", pfm_strerror(status));
}

bool catalog_next_pmu(pfm_pmu_info_t *pmu)
{
	/*
	 * If the library is newer than the header we were built with, it has PMUs beyond
	 * PFM_PMU_MAX.
	 */
	for (unsigned id = pmu->pmu + 1; id < 4 * PFM_PMU_MAX; id++) {
		*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
		if (pfm_get_pmu_info((pfm_pmu_t)id, pmu) == PFM_SUCCESS)
			return true;
	}
	return false;
}

bool catalog_next_core_pmu(pfm_pmu_info_t *pmu)
{
	while (catalog_next_pmu(pmu)) {
		if (pmu->is_present && pmu->type == PFM_PMU_TYPE_CORE)
			return true;
	}
	return false;
}

static bool get_event(int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return pfm_get_event_info(index, PFM_OS_PERF_EVENT_EXT, event) == PFM_SUCCESS;
}

bool catalog_next_event(int *index, pfm_event_info_t *event)
{
	while (*index >= 0) {
		int current = *index;
		*index = pfm_get_event_next(current);
		if (get_event(current, event))
			return true;
	}
	return false;
}

bool catalog_next_attribute(const pfm_event_info_t *event, int *index,
			    pfm_event_attr_info_t *attribute)
{
	*attribute = (pfm_event_attr_info_t){ .size = sizeof(*attribute) };
	return *index < event->nattrs &&
	       pfm_get_event_attr_info(event->idx, (*index)++, PFM_OS_PERF_EVENT_EXT, attribute) ==
		       PFM_SUCCESS;
}

bool catalog_find_pmu(const char *name, pfm_pmu_info_t *pmu)
{
	for (*pmu = (pfm_pmu_info_t){ 0 }; catalog_next_pmu(pmu);) {
		if (strcasecmp(pmu->name, name) == 0)
			return true;
	}
	return false;
}

static const char *skip_pmu(const char *text)
{
	const char *colons = strstr(text, "::");
	return colons ? colons + 2 : text;
}

static const char *skip_name(const char *text)
{
	const char *name = skip_pmu(text);
	return name + strcspn(name, SEPARATORS);
}

bool catalog_find_event(const char *text, pfm_event_info_t *event)
{
	AUTO_FREE char *name = strndup(text, (size_t)(skip_name(text) - text));
	int index = name ? pfm_find_event(name) : -1;
	return index >= 0 && get_event(index, event);
}

/* The table of generic events lists each PERF_COUNT_ constant first, followed by its aliases. */
static const char *alias_name(const pfm_event_info_t *event)
{
	pfm_event_info_t alias;
	int next = pfm_get_event_next(event->idx);
	bool has_alias = text_starts_with(event->name, "PERF_COUNT_") &&
			 catalog_next_event(&next, &alias) && alias.equiv &&
			 strcmp(alias.equiv, event->name) == 0;
	return has_alias ? alias.name : event->name;
}

void catalog_put_name(struct buffer *out, const pfm_event_info_t *event)
{
	const char *name = event->pmu == PFM_PMU_PERF_EVENT ? alias_name(event) : event->name;
	bool lower = event->pmu == PFM_PMU_PERF_EVENT && !text_starts_with(name, "PERF_COUNT_");
	for (const uint8_t *at = (const uint8_t *)name; *at; at++)
		buffer_put_u8(out, lower ? (uint8_t)tolower(*at) : *at);
}

const char *catalog_describe_generic(const char *constant)
{
	static const char *const descriptions[][2] = {
		{ "HW_CPU_CYCLES", "CPU cycles" },
		{ "HW_INSTRUCTIONS", "Instructions retired" },
		{ "HW_CACHE_REFERENCES", "Cache accesses, usually of the last level" },
		{ "HW_CACHE_MISSES", "Cache misses, usually of the last level" },
		{ "HW_BRANCH_INSTRUCTIONS", "Branches retired" },
		{ "HW_BRANCH_MISSES", "Branches mispredicted" },
		{ "HW_BUS_CYCLES", "Bus cycles" },
		{ "HW_STALLED_CYCLES_FRONTEND", "Cycles stalled in fetching and decoding" },
		{ "HW_STALLED_CYCLES_BACKEND", "Cycles stalled in execution" },
		{ "HW_REF_CPU_CYCLES", "Cycles at the nominal clock rate" },
		{ "SW_CPU_CLOCK", "CPU time in nanoseconds" },
		{ "SW_TASK_CLOCK", "CPU time in nanoseconds, by the thread's own clock" },
		{ "SW_PAGE_FAULTS", "Page faults" },
		{ "SW_CONTEXT_SWITCHES", "Context switches" },
		{ "SW_CPU_MIGRATIONS", "Moves to another CPU" },
		{ "SW_PAGE_FAULTS_MIN", "Page faults that needed no I/O" },
		{ "SW_PAGE_FAULTS_MAJ", "Page faults that needed I/O" },
		{ "SW_ALIGNMENT_FAULTS", "Unaligned accesses that the kernel fixed up" },
		{ "SW_EMULATION_FAULTS", "Instructions that the kernel emulated" },
		{ "SW_CGROUP_SWITCHES", "Context switches to another cgroup" },
	};
	for (size_t i = 0; i < ARRAY_COUNT(descriptions); i++) {
		if (text_ends_with(constant, descriptions[i][0]))
			return descriptions[i][1];
	}
	return "";
}

const char *catalog_description(const pfm_event_info_t *event)
{
	const char *text = event->desc ? event->desc : "";
	return text_starts_with(text, "PERF_COUNT_") ? catalog_describe_generic(text) : text;
}

int catalog_encode(const char *text, struct perf_event_attr *attr, char **full)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .fstr = full, .size = sizeof(request) };
	*attr = (struct perf_event_attr){ 0 };
	int status = pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
					       &request);
	attr->size = sizeof(*attr);
	return status;
}

static struct error *explain_absent_pmu(const pfm_pmu_info_t *wanted)
{
	pfm_pmu_info_t own = { 0 };
	bool found = catalog_next_core_pmu(&own);

	struct error *err =
		error_usage("'%s' is the PMU of %s, and this machine's is %s", wanted->name,
			    wanted->desc, found ? own.desc : "not one that libpfm4 knows");
	return error_hint(err, "'hotbin list' shows this machine's events; generic ones, such as "
			       "cycles and instructions, suit every CPU");
}

struct error *catalog_explain_unknown_pmu(const char *name)
{
	struct suggestions suggestions = { .wanted = name };
	for (pfm_pmu_info_t pmu = { 0 }; catalog_next_pmu(&pmu);)
		suggestions_add_candidate(&suggestions, pmu.name);
	return suggestions_add_hint(&suggestions,
				    error_hint(error_usage("no PMU is called '%s'", name),
					       "'hotbin list --pmus' shows their names"));
}

/* Looks in the PMU `only`, or else in all of this machine's. */
static struct error *explain_unknown_name(const char *name, const pfm_pmu_info_t *only)
{
	AUTO_BUFFER struct buffer names = { 0 };
	for (pfm_pmu_info_t pmu = { 0 }; catalog_next_pmu(&pmu);) {
		if (only ? pmu.pmu != only->pmu : !pmu.is_present)
			continue;
		pfm_event_info_t event;
		for (int index = pmu.first_event; catalog_next_event(&index, &event);) {
			catalog_put_name(&names, &event);
			buffer_put_u8(&names, 0);
		}
	}

	struct suggestions suggestions = { .wanted = name };
	for (const char *known = buffer_text(&names); *known; known += strlen(known) + 1)
		suggestions_add_candidate(&suggestions, known);
	if (!only)
		suggestions_add_candidate(&suggestions, "CPU_CLK_UNHALTED");
	struct error *err = error_usage("%s has no such event", only ? only->desc : "this machine");
	return suggestions_add_hint(&suggestions,
				    error_hint(err, "'hotbin list' shows the events"));
}

static struct error *explain_unknown_event(const char *text)
{
	const char *start = skip_pmu(text);
	AUTO_FREE char *name = strndup(start, strcspn(start, SEPARATORS));
	TRY_ALLOC(name);
	if (start == text)
		return explain_unknown_name(name, NULL);

	AUTO_FREE char *pmu_name = strndup(text, (size_t)(start - text) - 2);
	TRY_ALLOC(pmu_name);
	pfm_pmu_info_t pmu;
	if (!catalog_find_pmu(pmu_name, &pmu))
		return catalog_explain_unknown_pmu(pmu_name);
	if (!pmu.is_present && !getenv("LIBPFM_ENCODE_INACTIVE"))
		return explain_absent_pmu(&pmu);
	return explain_unknown_name(name, &pmu);
}

static struct error *add_list_hint(struct error *err, const pfm_event_info_t *event)
{
	AUTO_BUFFER struct buffer name = { 0 };
	catalog_put_name(&name, event);
	return error_hint(err, "'hotbin list --verbose %s' shows its unit masks and modifiers",
			  buffer_text(&name));
}

static struct error *check_attribute(const pfm_event_info_t *event, const char *name)
{
	struct suggestions suggestions = { .wanted = name };
	pfm_event_attr_info_t attribute;
	for (int index = 0; catalog_next_attribute(event, &index, &attribute);) {
		if (strcasecmp(attribute.name, name) == 0)
			return NULL;
		suggestions_add_candidate(&suggestions, attribute.name);
	}
	struct error *err = error_usage("it has no unit mask or modifier '%s'", name);
	if (!name[strspn(name, "ukhpPGHIDSW")])
		return error_hint(err, "of perf's modifiers, hotbin takes u, k, p and P; write G, "
				       "H and D as :mg, :mh and :pinned");
	return suggestions_add_hint(&suggestions, add_list_hint(err, event));
}

struct error *catalog_explain(const char *text, int status)
{
	if (status == PFM_ERR_NOMEM)
		return error_no_memory();
	pfm_event_info_t event;
	if (!catalog_find_event(text, &event))
		return explain_unknown_event(text);

	AUTO_FREE char *attributes = strdup(skip_name(text));
	TRY_ALLOC(attributes);
	for (char *rest = attributes; rest && status == PFM_ERR_ATTR;) {
		char *field = strsep(&rest, SEPARATORS);
		if (*field)
			TRY(check_attribute(&event, strsep(&field, "=")));
	}
	const char *cause = status == PFM_ERR_UMASK ? "it needs a unit mask" : pfm_strerror(status);
	return add_list_hint(error_usage("%s", cause), &event);
}
