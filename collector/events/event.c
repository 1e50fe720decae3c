// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/event.h"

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
