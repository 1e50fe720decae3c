// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin list: the events that libpfm4 and the kernel know, and which of them open here. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "collector/commands.h"
#include "collector/events/adapt.h"
#include "collector/events/catalog.h"
#include "collector/events/listing.h"
#include "collector/events/open_error.h"
#include "collector/events/parse.h"
#include "collector/events/tracepoints.h"
#include "libbase/command.h"
#include "libbase/message.h"

enum {
	KEY_PMUS = 1,
};

static const struct poptOption options[] = {
	{ "available", 'a', POPT_ARG_NONE, NULL, 'a', "show only the events that open here", NULL },
	{ "pmu", 'p', POPT_ARG_STRING, NULL, 'p', "show one PMU's events, of any machine", "NAME" },
	{ "pmus", 0, POPT_ARG_NONE, NULL, KEY_PMUS, "show the PMUs instead of events", NULL },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, 'V', "show each event's modifiers too", NULL },
	POPT_TABLEEND,
};

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct list_request *listing = settings;
	listing->only_available |= key == 'a';
	listing->verbose |= key == 'V';
	listing->wants_pmus |= key == KEY_PMUS;
	if (key == 'p')
		listing->pmu = argument;
	return NULL;
}

static const struct command command = {
	.name = "hotbin list",
	.operands = "[OPTION...] [WORD...]",
	.summary = "List events with their unit masks, and say which ones open on this machine.\n"
		   "With words, list only the events that mention all of them.",
	.examples = "  hotbin list --available\n"
		    "  hotbin list cache miss\n"
		    "  hotbin list 'sched:*'\n"
		    "  hotbin list --pmu skl branch\n",
	.options = options,
	.on_option = on_option,
};

/* Returns libpfm4's status. An event without a default unit mask is tried with its first. */
static int encode_any(const pfm_pmu_info_t *pmu, const pfm_event_info_t *event,
		      struct perf_event_attr *attr)
{
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_printf(&text, "%s::%s", pmu->name, event->name);
	int status = catalog_encode(buffer_text(&text), attr, NULL);

	int index = 0;
	pfm_event_attr_info_t mask;
	if (status == PFM_ERR_UMASK && catalog_next_attribute(event, &index, &mask)) {
		buffer_printf(&text, ":%s", mask.name);
		status = catalog_encode(buffer_text(&text), attr, NULL);
	}
	return text.failed ? PFM_ERR_NOMEM : status;
}

/* Generic events have several names, which follow the first in the table. */
static void put_aliases(struct buffer *out, const pfm_event_info_t *event, const char *name)
{
	const char *separator = *catalog_description(event) ? "; also " : "also ";
	pfm_event_info_t alias;
	for (int index = pfm_get_event_next(event->idx); catalog_next_event(&index, &alias) &&
							 alias.equiv &&
							 strcmp(alias.equiv, event->name) == 0;) {
		if (strcasecmp(alias.name, name) == 0)
			continue;
		buffer_put_text(out, separator);
		catalog_put_name(out, &alias);
		separator = ", ";
	}
	if (event->pmu == PFM_PMU_PERF_EVENT && strcmp(name, "cycles") == 0)
		buffer_printf(out, "%sCPU_CLK_UNHALTED", separator);
}

static void put_attributes(struct buffer *out, const pfm_event_info_t *event, bool with_modifiers)
{
	pfm_event_attr_info_t attribute;
	for (int index = 0; catalog_next_attribute(event, &index, &attribute);) {
		if (attribute.type == PFM_ATTR_UMASK)
			buffer_printf(out, "        :%-*s 0x%02" PRIx64 " %s%s\n", NAME_WIDTH - 3,
				      attribute.name, attribute.code, attribute.desc,
				      attribute.is_dfl ? " (default)" : "");
		else if (with_modifiers && attribute.type != PFM_ATTR_RAW_UMASK)
			buffer_printf(out, "        :%s%-*s %s\n", attribute.name,
				      NAME_WIDTH - 3 - (int)strlen(attribute.name),
				      attribute.type == PFM_ATTR_MOD_INTEGER ? "=N" : "",
				      attribute.desc);
	}
}

/* Appends the event's lines, without the "opens" column. */
static void put_event(struct buffer *out, const pfm_event_info_t *event, bool verbose)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer about = { 0 };
	catalog_put_name(&name, event);
	buffer_put_text(&about, catalog_description(event));
	put_aliases(&about, event, buffer_text(&name));

	if (about.bytes.count)
		buffer_printf(out, "%-*s %s\n", NAME_WIDTH, buffer_text(&name),
			      buffer_text(&about));
	else
		buffer_printf(out, "%s\n", buffer_text(&name));
	if (!event->equiv)
		put_attributes(out, event, verbose);
	out->failed |= name.failed || about.failed;
}

/* An alias that adds no unit mask is shown on the line of its generic event. */
static bool is_plain_alias(const pfm_event_info_t *event)
{
	return event->pmu == PFM_PMU_PERF_EVENT && event->equiv && !strchr(event->equiv, ':');
}

/* libpfm4 has the tracepoints too if debugfs is mounted, but they are listed from tracefs. */
static bool is_listed(const pfm_event_info_t *event)
{
	return !is_plain_alias(event) &&
	       strcmp(catalog_description(event), TRACEPOINT_DESCRIPTION) != 0;
}

static struct error *list_events_of(struct list_request *listing, const pfm_pmu_info_t *pmu)
{
	AUTO_BUFFER struct buffer lines = { 0 };
	struct list_section section = { .name = pmu->name, .description = pmu->desc };
	pfm_event_info_t event;

	for (int index = pmu->first_event; catalog_next_event(&index, &event) && !ferror(stdout);) {
		buffer_clear(&lines);
		put_event(&lines, &event, listing->verbose);
		const char *text = buffer_text(&lines);
		TRY(buffer_check(&lines));
		if (!is_listed(&event) || !listing_matches(listing, text))
			continue;

		struct perf_event_attr attr;
		int status = pmu->is_present ? encode_any(pmu, &event, &attr) : PFM_ERR_NOTSUPP;
		TRY_ALLOC(status != PFM_ERR_NOMEM);
		listing_add(listing, &section,
			    status == PFM_SUCCESS ? listing_probe(attr, -1) : DOES_NOT_OPEN, text);
	}
	return NULL;
}

static struct error *list_pmus(struct list_request *listing)
{
	AUTO_BUFFER struct buffer line = { 0 };
	for (pfm_pmu_info_t pmu = { 0 }; catalog_next_pmu(&pmu);) {
		buffer_clear(&line);
		buffer_printf(&line, "%-*s %s", NAME_WIDTH, pmu.name, pmu.desc);
		if ((listing->only_available && !pmu.is_present) ||
		    (listing->pmu && strcasecmp(listing->pmu, pmu.name) != 0) ||
		    !listing_matches(listing, buffer_text(&line)))
			continue;
		listing_add_pmu(listing, pmu.is_present, buffer_text(&line));
	}
	TRY(buffer_check(&line));
	TRY(list_kernel_pmus(listing));
	return listing->shown ? NULL : error_new("no PMU matches");
}

/* Prints the machine-wide reasons why events do not open: no PMU, or no permission. */
static struct error *explain_limits(void)
{
	if (!catalog_next_core_pmu(&(pfm_pmu_info_t){ 0 }))
		message("libpfm4 does not know this CPU, so only generic events and those that the "
			"kernel describes are listed");

	CLEANUP(event_list_deinit) struct event_list list = { 0 };
	TRY(event_list_parse(&list, &(struct event_request){ 0 }));
	struct error *err = event_list_adapt(&list);
	if (err) {
		message_error(err);
		return NULL;
	}
	if (list.fell_back)
		message("this machine has no usable PMU, so hardware events do not open; "
			"the default event is cpu-clock");

	AUTO_BUFFER struct buffer note = { 0 };
	TRY(note_hidden_kernel_mode(&list, "kernel time is not seen", &note));
	if (note.bytes.count)
		message("%s", buffer_text(&note));
	return NULL;
}

static struct error *explain_no_match(const struct list_request *listing)
{
	if (listing->matched)
		return error_new("none of the matching events opens here");
	if (listing->pmu || !listing->words[0] || listing->words[1])
		return error_new("no event matches");

	struct error *guess = catalog_explain(listing->words[0], PFM_ERR_NOTFOUND);
	struct error *err = error_new("no event mentions '%s'", listing->words[0]);
	if (guess->hint)
		err = error_hint(err, "%s", guess->hint);
	error_destroy(guess);
	return err;
}

static struct error *run(struct list_request *listing)
{
	TRY(catalog_start());
	if (listing->wants_pmus && listing->verbose)
		message("--verbose has no effect: only events have modifiers");
	if (listing->wants_pmus)
		return list_pmus(listing);

	pfm_pmu_info_t pmu = { 0 };
	listing->has_found_pmu = listing->pmu && catalog_find_pmu(listing->pmu, &pmu);
	if (listing->has_found_pmu)
		TRY(list_events_of(listing, &pmu));
	while (!listing->pmu && catalog_next_pmu(&pmu)) {
		if (pmu.is_present)
			TRY(list_events_of(listing, &pmu));
	}

	TRY(list_kernel_events(listing));
	if (listing->pmu && !listing->has_found_pmu)
		return catalog_explain_unknown_pmu(listing->pmu);

	if (fflush(stdout) == EOF || ferror(stdout))
		return error_errno(errno, "cannot write the output");
	if (listing->matched > listing->matched_tracepoints && !listing->pmu)
		TRY(explain_limits());
	return listing->shown ? NULL : explain_no_match(listing);
}

int list_main(int argc, const char **argv)
{
	struct list_request listing = { 0 };
	CLEANUP(command_line_deinit) struct command_line line = { 0 };
	struct error *err = command_parse(&command, argc, argv, &listing, &line);
	listing.words = line.operands;
	return (int)command_finish(err || line.help_shown ? err : run(&listing));
}
