// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "collector/events/catalog.h"
#include "collector/events/policy.h"
#include "collector/events/resolve.h"
#include "libbase/message.h"

static void set_default_rate(struct perf_event_attr *attr, const struct event_request *request)
{
	if (request->counting) {
		attr->freq = 0;
		attr->sample_period = 0;
	} else if (!attr->sample_period && !request->frequency &&
		   attr->type == PERF_TYPE_TRACEPOINT) {
		/* They come in bursts, which the kernel's frequency control mostly misses. */
		attr->sample_period = 1;
	} else if (!attr->sample_period) {
		/*
		 * The kernel lowers perf_event_max_sample_rate when interrupts are slow, so the
		 * default frequency is clamped to it.
		 */
		uint64_t max = request->frequency ? UINT32_MAX : perf_max_sample_rate();
		attr->freq = 1;
		attr->sample_freq =
			MIN(request->frequency ? request->frequency : DEFAULT_FREQUENCY, max);
	}
}

static struct error *add_event(struct event_list *list, const char *typed,
			       const struct tracepoint *tracepoint,
			       const struct event_request *request)
{
	CLEANUP(event_spec_deinit) struct event_spec spec = { .tracepoint = tracepoint };
	TRY(event_spec_parse(&spec, typed, request->counting));
	TRY(vector_push(&list->events, (struct event){ 0 }));
	struct event *event = &list->events.items[list->events.count - 1];
	TRY(event_resolve(event, &spec, request->sys));
	if (event->is_cpu_wide && !request->counting)
		return error_hint(
			error_usage("event '%s' belongs to no thread, so it cannot be sampled",
				    typed),
			"'hotbin count' counts it");
	if (request->counting || spec.label.bytes.count) {
		/* Scripts look for their own spelling among the counts. */
		free(event->name);
		event->name = strdup(spec.label.bytes.count ? buffer_text(&spec.label) : typed);
		TRY_ALLOC(event->name);
	}
	FOR_EACH(encoding, &event->encodings)
		set_default_rate(&encoding->attr, request);

	for (const struct event *other = list->events.items; other < event; other++) {
		if (strcmp(other->name, event->name) == 0)
			return error_hint(error_usage("event '%s' asks for %s a second time", typed,
						      event->name),
					  "give each event once, with one rate");
	}
	return NULL;
}

static struct error *add_tracepoints(struct event_list *list, const char *pattern,
				     const char *modifiers, const tracepoint_vector *tracepoints,
				     const struct event_request *request)
{
	FOR_EACH(tracepoint, tracepoints) {
		AUTO_BUFFER struct buffer typed = { 0 };
		buffer_printf(&typed, "%s%s", strpbrk(pattern, "*?[") ? tracepoint->name : pattern,
			      modifiers);
		TRY(buffer_check(&typed));
		TRY(add_event(list, buffer_text(&typed), tracepoint, request));
	}
	return NULL;
}

/* Whether an A:B that is no tracepoint is left to libpfm4, to be encoded or explained. */
static struct error *is_for_libpfm(const char *pattern, bool *is_for)
{
	pfm_event_info_t info;
	TRY(catalog_start());
	*is_for = !strpbrk(pattern, "*?[") &&
		  (isupper((unsigned char)*pattern) ||
		   (catalog_find_event(pattern, &info) &&
		    strcmp(catalog_description(&info), TRACEPOINT_DESCRIPTION) != 0));
	return NULL;
}

/* Names the forms of perf's that hotbin lacks, which would otherwise look like misspellings. */
static struct error *refuse_perf_forms(const char *typed)
{
	static const struct {
		const char *glob;
		const char *why;
		const char *hint;
	} forms[] = {
		{ "{*", "groups of events are not supported", "leave out the braces" },
		{ "mem:[0-9]*", "breakpoints are not supported", NULL },
		{ "duration_time", "only perf has it",
		  "'hotbin count --json' gives it as elapsed_ns" },
	};
	for (size_t i = 0; i < ARRAY_COUNT(forms); i++) {
		if (fnmatch(forms[i].glob, typed, 0) != 0)
			continue;
		struct error *err = error_usage("event '%s': %s", typed, forms[i].why);
		return forms[i].hint ? error_hint(err, "%s", forms[i].hint) : err;
	}
	return NULL;
}

/* A:B may be a tracepoint, a glob for several, or an event with its unit mask. */
static struct error *add_events(struct event_list *list, const char *typed,
				const struct event_request *request)
{
	TRY(refuse_perf_forms(typed));
	size_t length = event_spec_tracepoint_length(typed);
	if (!length)
		return add_event(list, typed, NULL, request);

	AUTO_FREE char *pattern = strndup(typed, length);
	TRY_ALLOC(pattern);
	CLEANUP(tracepoints_deinit) tracepoint_vector found = { 0 };
	struct error *err = tracepoints_find(request->sys, pattern, &found);
	if (found.count)
		return err ? err : add_tracepoints(list, pattern, typed + length, &found, request);
	TRY(error_ignore_unless_oom(err));

	bool uses_libpfm;
	TRY(is_for_libpfm(pattern, &uses_libpfm));
	return uses_libpfm ? add_event(list, typed, NULL, request)
			   : error_context(tracepoints_explain_unknown(request->sys, pattern),
					   "event '%s'", typed);
}

/* Like strsep() for commas, but those between the slashes of PMU/TERMS/ do not separate. */
static char *next_spec(char **rest)
{
	char *start = *rest;
	char *end = start;
	for (bool is_in_terms = false; *end && (*end != ',' || is_in_terms); end++)
		is_in_terms ^= *end == '/';
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return start;
}

static char *trim(char *text)
{
	static const char spaces[] = " \t\r\n";
	text += strspn(text, spaces);
	for (size_t length = strlen(text); length && strchr(spaces, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

static bool samples_at_frequency(const struct event_list *list, uint64_t frequency)
{
	FOR_EACH(event, &list->events) {
		FOR_EACH(encoding, &event->encodings) {
			if (encoding->attr.freq && encoding->attr.sample_freq == frequency)
				return true;
		}
	}
	return false;
}

struct error *event_list_parse(struct event_list *list, const struct event_request *request)
{
	*list = (struct event_list){ 0 };
	if (!request->spec_count)
		return add_event(list, "cycles", NULL, request);

	for (size_t i = 0; i < request->spec_count; i++) {
		AUTO_FREE char *specs = strdup(request->specs[i]);
		TRY_ALLOC(specs);
		for (char *rest = specs; rest;)
			TRY(add_events(list, trim(next_spec(&rest)), request));
	}
	if (request->frequency && !samples_at_frequency(list, request->frequency))
		message("--frequency has no effect: every event has a rate of its own");
	return NULL;
}
