// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/parse.h"

#include <string.h>

#include "collector/events/open_error.h"
#include "collector/events/resolve.h"
#include "libbase/message.h"

static void set_default_rate(struct perf_event_attr *attr, const struct event_request *request)
{
	if (request->counting) {
		attr->freq = 0;
		attr->sample_period = 0;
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
			       const struct event_request *request)
{
	CLEANUP(event_spec_deinit) struct event_spec spec = { 0 };
	TRY(event_spec_parse(&spec, typed, request->counting));
	TRY(vector_push(&list->events, (struct event){ 0 }));
	struct event *event = &list->events.items[list->events.count - 1];
	TRY(event_resolve(event, &spec, request->sys));
	if (request->counting) {
		/* Scripts look for their own spelling among the counts. */
		free(event->name);
		event->name = strdup(typed);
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
		return add_event(list, "cycles", request);

	for (size_t i = 0; i < request->spec_count; i++) {
		AUTO_FREE char *specs = strdup(request->specs[i]);
		TRY_ALLOC(specs);
		for (char *rest = specs; rest;)
			TRY(add_event(list, trim(strsep(&rest, ",")), request));
	}
	if (request->frequency && !samples_at_frequency(list, request->frequency))
		message("--frequency has no effect: every event has a rate of its own");
	return NULL;
}
