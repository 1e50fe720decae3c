// SPDX-License-Identifier: GPL-3.0-or-later
/* The part of `hotbin list` that comes from sysfs and tracefs. */
#include <stdio.h>
#include <string.h>

#include "collector/events/listing.h"
#include "collector/events/pmu.h"
#include "collector/events/tracepoints.h"
#include "libbase/message.h"

static const char *describe(const struct pmu *pmu)
{
	if (pmu->is_cpu_wide)
		return "described by the kernel; counts for the whole machine";
	return "described by the kernel";
}

static struct error *probe_terms(const struct pmu *pmu, const char *terms,
				 enum availability *availability)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	struct pmu_event event;

	*availability = DOES_NOT_OPEN;
	struct error *err = pmu_encode(pmu, terms, &event);
	if (!err)
		err = pmu_cpus(pmu, NULL, &cpus);
	if (!err && cpus.count)
		*availability = listing_probe(event.attr, pmu->is_cpu_wide ? cpus.items[0] : -1);
	return error_ignore_unless_oom(err);
}

/* `alias` is "" for the line that shows the PMU's terms. */
static struct error *list_line(struct list_request *listing, struct list_section *section,
			       const struct pmu *pmu, const char *alias, struct buffer *about)
{
	AUTO_BUFFER struct buffer line = { 0 };
	buffer_printf(&line, "%s/%s/", pmu->name, *alias ? alias : "TERM=N,...");
	buffer_printf(&line, "%*s %s\n", MAX(0, NAME_WIDTH - (int)line.bytes.count), "",
		      buffer_text(about));
	TRY(buffer_check(about));
	TRY(buffer_check(&line));
	if (!listing_matches(listing, buffer_text(&line)))
		return NULL;

	enum availability availability = OPENS;
	if (*alias)
		TRY(probe_terms(pmu, alias, &availability));
	listing_add(listing, section, availability, buffer_text(&line));
	return NULL;
}

static struct error *list_terms(struct list_request *listing, struct list_section *section,
				const struct pmu *pmu)
{
	AUTO_SYSFS_NAMES struct sysfs_names terms = { 0 };
	AUTO_BUFFER struct buffer about = { 0 };

	TRY(pmu_list_terms(pmu, &terms));
	buffer_put_text(&about, "terms: config, config1, config2, config3");
	FOR_EACH(term, &terms)
		buffer_printf(&about, ", %s", (*term)->d_name);
	return list_line(listing, section, pmu, "", &about);
}

static struct error *list_aliases(struct list_request *listing, const struct pmu *pmu)
{
	struct list_section section = { .name = pmu->name, .description = describe(pmu) };
	AUTO_SYSFS_NAMES struct sysfs_names aliases = { 0 };

	TRY(pmu_list_aliases(pmu, &aliases));
	FOR_EACH(entry, &aliases) {
		const char *alias = (*entry)->d_name;
		AUTO_BUFFER struct buffer about = { 0 };
		char line[SYSFS_LINE_BYTES];
		if (sysfs_read(line, pmu->directory, "events/%s", alias))
			buffer_put_text(&about, line);
		if (sysfs_read(line, pmu->directory, "events/%s.unit", alias))
			buffer_printf(&about, "; in %s", line);
		TRY(list_line(listing, &section, pmu, alias, &about));
	}
	bool wants_terms = listing->pmu || (listing->verbose && aliases.count);
	return wants_terms ? list_terms(listing, &section, pmu) : NULL;
}

static struct error *list_tracepoints(struct list_request *listing)
{
	struct list_section section = { .name = "tracepoint", .description = "listed in tracefs" };
	CLEANUP(tracepoints_deinit) tracepoint_vector all = { 0 };
	enum availability availability = DOES_NOT_OPEN;

	TRY(tracepoints_find(NULL, "*:*", &all));
	FOR_EACH(tracepoint, &all) {
		AUTO_BUFFER struct buffer line = { 0 };
		buffer_printf(&line, "%-*s %s\n", NAME_WIDTH, tracepoint->name,
			      TRACEPOINT_DESCRIPTION);
		TRY(buffer_check(&line));
		if (!listing_matches(listing, buffer_text(&line)))
			continue;

		/* Closing a tracepoint waits for an RCU grace period, so only one is tried. */
		const struct perf_event_attr attr = { .size = sizeof(attr),
						      .type = PERF_TYPE_TRACEPOINT,
						      .config = tracepoint->id };
		if (availability == DOES_NOT_OPEN)
			availability = listing_probe(attr, -1);
		listing->matched_tracepoints++;
		listing_add(listing, &section, availability, buffer_text(&line));
	}
	return NULL;
}

struct error *list_kernel_events(struct list_request *listing)
{
	if (listing->pmu && strcasecmp(listing->pmu, "tracepoint") == 0) {
		listing->has_found_pmu = true;
		return list_tracepoints(listing);
	}

	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };
	TRY(pmus_find(NULL, listing->pmu, &pmus));
	listing->has_found_pmu |= pmus.count > 0;
	FOR_EACH(pmu, &pmus)
		TRY(list_aliases(listing, pmu));
	if (listing->pmu)
		return NULL;

	/* Missing tracepoints are worth a line, unless a search has found something else. */
	struct error *err = list_tracepoints(listing);
	if (err && err->kind != ERROR_NO_MEMORY && (!listing->words[0] || !listing->matched)) {
		fflush(stdout);
		message_error(error_context(err, "tracepoints are not listed"));
		return NULL;
	}
	return error_ignore_unless_oom(err);
}

struct error *list_kernel_pmus(struct list_request *listing)
{
	CLEANUP(pmus_deinit) pmu_vector pmus = { 0 };

	TRY(pmus_find(NULL, listing->pmu, &pmus));
	FOR_EACH(pmu, &pmus) {
		AUTO_BUFFER struct buffer line = { 0 };
		buffer_printf(&line, "%-*s %s", NAME_WIDTH, pmu->name, describe(pmu));
		TRY(buffer_check(&line));
		if (listing_matches(listing, buffer_text(&line)))
			listing_add_pmu(listing, true, buffer_text(&line));
	}
	return NULL;
}
