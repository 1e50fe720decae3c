// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf_data/event_names.h"

#include <inttypes.h>

#include "collector/events/event.h"
#include "collector/events/parse.h"

static struct error *encodes_as(const char *name, const struct perf_event_attr *attr, bool *does)
{
	CLEANUP(event_list_deinit) struct event_list list = { 0 };
	struct error *err =
		event_list_parse(&list, &(struct event_request){ .specs = &name, .spec_count = 1 });
	const struct perf_event_attr *known =
		err ? NULL : &list.events.items->encodings.items->attr;

	*does = known && known->type == attr->type && known->config == attr->config;
	return error_ignore_unless_oom(err);
}

struct error *event_names_guess(const struct perf_event_attr *attr, struct buffer *name)
{
	static const char *const usual[] = {
		"cycles",	 "cpu-clock",	     "task-clock",
		"page-faults",	 "context-switches", "instructions",
		"branch-misses", "cache-misses",     "cache-references",
	};

	for (size_t i = 0; i < ARRAY_COUNT(usual); i++) {
		bool is_it;
		TRY(encodes_as(usual[i], attr, &is_it));
		if (is_it) {
			buffer_put_text(name, usual[i]);
			return buffer_check(name);
		}
	}
	buffer_printf(name, "type%" PRIu32 "-config%#" PRIx64, attr->type, (uint64_t)attr->config);
	return buffer_check(name);
}
