// SPDX-License-Identifier: GPL-3.0-or-later
/* hotbin list: the events that libpfm4 knows, and which of them open on this machine. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "collector/commands.h"
#include "collector/events/adapt.h"
#include "collector/events/catalog.h"
#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "collector/events/parse.h"
#include "libbase/command.h"
#include "libbase/message.h"

struct list_request {
	bool only_available;
	bool verbose;
	bool wants_pmus;
	const char *pmu; /* NULL: those of this machine */
	const char *const *words;
	bool tracepoints_open;
	size_t matched;
	size_t shown;
};

enum availability {
	OPENS,
	OPENS_IN_USER_MODE,
	DOES_NOT_OPEN,
};

enum {
	KEY_PMUS = 1,
	NAME_WIDTH = 34,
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
		    "  hotbin list --pmu skl branch\n",
	.options = options,
	.on_option = on_option,
};

static bool mentions_all(const char *text, const char *const *words)
{
	for (; *words; words++) {
		if (!strcasestr(text, *words))
			return false;
	}
	return true;
}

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

static enum availability try_attr(struct perf_event_attr attr)
{
	int errnum = event_probe(&attr, -1);
	if (errnum != EACCES && errnum != EPERM)
		return errnum ? DOES_NOT_OPEN : OPENS;
	attr.exclude_kernel = 1;
	return event_probe(&attr, -1) ? DOES_NOT_OPEN : OPENS_IN_USER_MODE;
}

static struct error *try_event(struct list_request *listing, const pfm_pmu_info_t *pmu,
			       const pfm_event_info_t *event, enum availability *availability)
{
	struct perf_event_attr attr;
	int status = pmu->is_present ? encode_any(pmu, event, &attr) : PFM_ERR_NOTSUPP;
	*availability = DOES_NOT_OPEN;
	if (status != PFM_SUCCESS)
		return status == PFM_ERR_NOMEM ? error_no_memory() : NULL;

	/*
	 * Closing a tracepoint event waits for an RCU grace period, which is slow. So once one
	 * tracepoint has opened, assume that all do.
	 */
	bool is_tracepoint = attr.type == PERF_TYPE_TRACEPOINT;
	*availability = is_tracepoint && listing->tracepoints_open ? OPENS : try_attr(attr);
	listing->tracepoints_open |= is_tracepoint && *availability == OPENS;
	return NULL;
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

static struct error *list_events_of(struct list_request *listing, const pfm_pmu_info_t *pmu)
{
	static const char *const verdicts[] = { "yes", "user", "no" };
	AUTO_BUFFER struct buffer lines = { 0 };
	bool has_heading = false;
	pfm_event_info_t event;

	for (int index = pmu->first_event; catalog_next_event(&index, &event) && !ferror(stdout);) {
		buffer_clear(&lines);
		put_event(&lines, &event, listing->verbose);
		const char *text = buffer_text(&lines);
		TRY(buffer_check(&lines));
		if (is_plain_alias(&event) || !mentions_all(text, listing->words))
			continue;

		listing->matched++;
		enum availability availability;
		TRY(try_event(listing, pmu, &event, &availability));
		if (listing->only_available && availability == DOES_NOT_OPEN)
			continue;
		if (!has_heading)
			printf("%s%s: %s\nopens %-*s description\n", listing->shown ? "\n" : "",
			       pmu->name, pmu->desc, NAME_WIDTH, "event");
		has_heading = true;
		listing->shown++;
		printf("%-5s %s", verdicts[availability], text);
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
		    !mentions_all(buffer_text(&line), listing->words))
			continue;
		if (!listing->shown++)
			printf("here  %-*s description\n", NAME_WIDTH, "PMU");
		printf("%-5s %s\n", pmu.is_present ? "yes" : "no", buffer_text(&line));
	}
	TRY(buffer_check(&line));
	return listing->shown ? NULL : error_new("no PMU matches");
}

/* Prints the machine-wide reasons why events do not open: no PMU, or no permission. */
static struct error *explain_limits(void)
{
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
	if (listing->pmu) {
		if (!catalog_find_pmu(listing->pmu, &pmu))
			return catalog_explain_unknown_pmu(listing->pmu);
		TRY(list_events_of(listing, &pmu));
	}
	while (!listing->pmu && catalog_next_pmu(&pmu)) {
		if (pmu.is_present)
			TRY(list_events_of(listing, &pmu));
	}

	if (fflush(stdout) == EOF || ferror(stdout))
		return error_errno(errno, "cannot write the output");
	if (listing->matched && !listing->pmu)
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
