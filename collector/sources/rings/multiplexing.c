// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/multiplexing.h"

#include "libbase/clock.h"

/* Events are not enabled or read at the same instant, so small differences mean nothing. */
static const double min_share = 0.98;
static const double min_missing_time = (double)(5 * MILLISECOND);

struct error *multiplexing_init(struct multiplexing *multiplexing, const struct sampler *sampler,
				bool is_system_wide, bool starts_enabled)
{
	*multiplexing = (struct multiplexing){
		.sampler = sampler,
		.is_system_wide = is_system_wide,
		.is_paused = !starts_enabled,
		.needed = calloc(sampler->options.events->events.count, sizeof(uint64_t)),
	};
	TRY_ALLOC(multiplexing->needed);
	return NULL;
}

void multiplexing_deinit(struct multiplexing *multiplexing)
{
	free(multiplexing->needed);
}

static bool needs_counter(const struct event *event)
{
	uint32_t type = event->encodings.items->attr.type;
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
}

/*
 * The targets' time on the CPUs that sample `event`. The sampler opens each sideband event just
 * after the sampling events of its target and CPU.
 */
static uint64_t read_cpu_time(const struct sampler *sampler, uint32_t event)
{
	const struct cpu_rings *sampled = NULL;
	uint64_t time = 0;

	FOR_EACH(open, &sampler->open) {
		if (open->event == event) {
			sampled = open->rings;
		} else if (open->attr.task && open->rings == sampled) {
			time += sampler_read_event(open).running;
			sampled = NULL;
		}
	}
	return time;
}

static void set_paused(struct multiplexing *multiplexing, bool is_paused)
{
	const struct event_list *list = multiplexing->sampler->options.events;
	if (multiplexing->is_system_wide || multiplexing->is_paused == is_paused)
		return;

	multiplexing->is_paused = is_paused;
	for (uint32_t index = 0; index < list->events.count; index++) {
		if (!needs_counter(&list->events.items[index]))
			continue;
		uint64_t time = read_cpu_time(multiplexing->sampler, index);
		multiplexing->needed[index] += is_paused ? time : -time;
	}
}

void multiplexing_pause(struct multiplexing *multiplexing)
{
	set_paused(multiplexing, true);
}

void multiplexing_resume(struct multiplexing *multiplexing)
{
	set_paused(multiplexing, false);
}

static struct error *check_event(const struct multiplexing *multiplexing, uint32_t index,
				 const char *name, struct pipeline *pipeline)
{
	struct event_reading sum = { 0 };
	FOR_EACH(open, &multiplexing->sampler->open) {
		if (open->event != index)
			continue;
		struct event_reading reading = sampler_read_event(open);
		sum.enabled += reading.enabled;
		sum.running += reading.running;
	}

	double running = (double)sum.running;
	double needed =
		(double)(multiplexing->is_system_wide ? sum.enabled : multiplexing->needed[index]);
	if (running >= needed * min_share || needed - running < min_missing_time)
		return NULL;

	AUTO_BUFFER struct buffer note = { 0 };
	buffer_printf(&note,
		      "%s was multiplexed: it had a counter for only %.0f%% of the time, and its "
		      "counts are not scaled up; use fewer hardware events at once",
		      name, 100 * running / needed);
	TRY(buffer_check(&note));
	return pipeline_add_note(pipeline, buffer_text(&note));
}

struct error *multiplexing_check(struct multiplexing *multiplexing, struct pipeline *pipeline)
{
	const struct event_list *list = multiplexing->sampler->options.events;

	multiplexing_pause(multiplexing);
	for (uint32_t index = 0; index < list->events.count; index++) {
		const struct event *event = &list->events.items[index];
		if (needs_counter(event))
			TRY(check_event(multiplexing, index, event->name, pipeline));
	}
	return NULL;
}
