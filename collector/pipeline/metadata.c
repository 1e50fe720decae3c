// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/metadata.h"

#include "libbase/clock.h"

struct profile_event event_of_attr(const struct perf_event_attr *attr)
{
	return (struct profile_event){
		.key = { .config = attr->config, .type = attr->type },
		.period = attr->freq ? 0 : attr->sample_period,
		.frequency = attr->freq ? (uint32_t)attr->sample_freq : 0,
		.flags = (attr->exclude_user ? 0 : EVENT_USER) |
			 (attr->exclude_kernel ? 0 : EVENT_KERNEL),
	};
}

uint64_t run_metadata_wall_interval(const struct run_metadata *metadata)
{
	if (!metadata->events.count)
		return 0;

	const struct profile_event *event = &metadata->events.items->event;
	return event->flags & EVENT_WALL ? SECOND / event->frequency : 0;
}

static struct error *define_event(const struct event_metadata *metadata, struct profile *profile,
				  event_id *id)
{
	struct profile_event event = metadata->event;

	TRY(string_pool_add(&profile->strings, metadata->name, &event.key.name));
	TRY(string_pool_add(&profile->strings, metadata->description, &event.description));
	TRY(string_pool_add(&profile->strings, metadata->unit_mask_name, &event.unit_mask_name));
	return profile_define_event(profile, &event, id);
}

struct error *run_metadata_define(const struct run_metadata *metadata, struct profile *profile,
				  event_id *event_ids)
{
	struct profile_run run = metadata->run;

	TRY(string_pool_add(&profile->strings, metadata->command, &run.command));
	TRY(string_pool_add(&profile->strings, metadata->host, &run.host));
	TRY(string_pool_add(&profile->strings, metadata->kernel_release, &run.kernel_release));
	TRY(string_pool_add(&profile->strings, metadata->architecture, &run.architecture));
	TRY(string_pool_add(&profile->strings, metadata->cpu_model, &run.cpu_model));
	TRY(string_pool_add(&profile->strings, metadata->vmlinux, &run.vmlinux));
	TRY_ALLOC(table_intern(&profile->runs, &run));

	FOR_EACH(event, &metadata->events)
		TRY(define_event(event, profile, event_ids++));
	return NULL;
}
