// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/multiplexing.h"

#include "libbase/clock.h"

/* Events are not enabled or read at the same instant, so small differences mean nothing. */
static const double min_share = 0.98;
static const double min_missing_time = (double)(5 * MILLISECOND);

/*
 * A thread's event counts as enabled while the thread runs on other CPUs too. The sideband event
 * needs no counter, so its times give the part that was spent on this CPU.
 */
void counter_share_add(struct counter_share *share, struct event_reading event,
		       struct event_reading sideband)
{
	if (!sideband.enabled)
		return;
	share->running += (double)event.running;
	share->needed +=
		(double)event.enabled * (double)sideband.running / (double)sideband.enabled;
}

void counter_share_put_note(struct buffer *note, const struct counter_share *share,
			    const char *name)
{
	if (share->running >= share->needed * min_share ||
	    share->needed - share->running < min_missing_time)
		return;
	buffer_printf(note,
		      "%s was multiplexed: it had a counter for only %.0f%% of the time, and its "
		      "counts are not scaled up; use fewer hardware events at once",
		      name, 100 * share->running / share->needed);
}

/* The sampler opens each sideband event just after the sampling events of its target and CPU. */
static struct counter_share read_share(const struct sampler *sampler, uint32_t event)
{
	struct counter_share share = { 0 };
	const struct open_event *sampling = NULL;

	FOR_EACH(open, &sampler->open) {
		if (open->event == event) {
			sampling = open;
		} else if (sampling && open->attr.task && open->rings == sampling->rings) {
			counter_share_add(&share, sampler_read_event(sampling),
					  sampler_read_event(open));
			sampling = NULL;
		}
	}
	return share;
}

struct error *multiplexing_check(const struct sampler *sampler, struct pipeline *pipeline)
{
	const struct event_list *list = sampler->options.events;

	for (uint32_t index = 0; index < list->events.count; index++) {
		const struct event *event = &list->events.items[index];
		uint32_t type = event->encodings.items->attr.type;
		if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
			continue;

		AUTO_BUFFER struct buffer note = { 0 };
		struct counter_share share = read_share(sampler, index);
		counter_share_put_note(&note, &share, event->name);
		TRY(buffer_check(&note));
		if (note.bytes.count)
			TRY(pipeline_add_note(pipeline, buffer_text(&note)));
	}
	return NULL;
}
