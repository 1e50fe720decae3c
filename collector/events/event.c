// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/event.h"

#include <string.h>

#include "libbase/buffer.h"

void event_deinit(struct event *event)
{
	free(event->name);
	free(event->description);
	free(event->unit_mask_name);
	free(event->unit);
	FOR_EACH(encoding, &event->encodings)
		vector_deinit(&encoding->cpus);
	vector_deinit(&event->encodings);
}

void event_list_deinit(struct event_list *list)
{
	FOR_EACH(event, &list->events)
		event_deinit(event);
	vector_deinit(&list->events);
}

struct error *event_add_encoding(struct event *event, const struct perf_event_attr *attr,
				 const cpu_vector *cpus)
{
	TRY(vector_push(&event->encodings, (struct event_encoding){ .attr = *attr }));
	struct event_encoding *encoding = &event->encodings.items[event->encodings.count - 1];
	FOR_EACH(cpu, cpus)
		TRY(vector_push(&encoding->cpus, *cpu));
	return NULL;
}

struct error *event_set_labels(struct event *event, const char *name, const char *description)
{
	const struct perf_event_attr *attr = &event->encodings.items->attr;
	const char *mode = attr->exclude_kernel && !event->kernel_refused ? ":u" : "";
	AUTO_BUFFER struct buffer full = { 0 };
	buffer_printf(&full, "%s%s", name, attr->exclude_user ? ":k" : mode);

	free(event->name);
	free(event->description);
	event->name = strdup(buffer_text(&full));
	event->description = strdup(description);
	TRY_ALLOC(event->name && event->description);
	return buffer_check(&full);
}
