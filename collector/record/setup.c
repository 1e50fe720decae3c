// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/setup.h"

#include <errno.h>

#include "collector/events/adapt.h"
#include "collector/events/parse.h"
#include "collector/targets/by_name.h"
#include "libbase/clock.h"
#include "libbase/text.h"

static struct error *choose_events(struct event_list *events, const struct record_options *options)
{
	/* Under --wall, this clock gives the stacks of running threads. */
	static const char *const tick[] = { "cpu-clock" };
	const struct event_request request = {
		.specs = options->is_wall ? tick : options->events.items,
		.spec_count = options->is_wall ? ARRAY_COUNT(tick) : options->events.count,
		.frequency = options->frequency,
	};
	TRY(event_list_parse(events, &request));
	return event_list_adapt(events);
}

static struct event_metadata metadata_of(const struct event *event, bool is_wall)
{
	struct event_metadata metadata = {
		.event = event_of_attr(&event->encodings.items->attr),
		.name = event->name,
		.description = event->description,
		.unit_mask_name = event->unit_mask_name,
	};
	metadata.event.unit_mask = event->unit_mask;
	if (is_wall) {
		metadata.name = "wall-clock";
		metadata.description = "Elapsed time of each thread, running or not";
		metadata.event.flags |= EVENT_WALL;
	}
	return metadata;
}

static void put_targets(struct buffer *out, const struct record_options *options)
{
	if (options->targets.is_system_wide)
		buffer_put_text(out, "--system-wide");
	if (targets_are_by_name(&options->targets)) {
		targets_put_names(&options->targets, out);
		return;
	}
	FOR_EACH(pid, &options->targets.pids)
		buffer_printf(out, "%s%u", out->bytes.count ? "," : "--pid ", *pid);
	for (const char *const *word = options->line.operands; *word; word++) {
		buffer_put_text(out, out->bytes.count ? " " : "");
		text_shell_quote(out, *word);
	}
}

static struct error *describe_run(struct record_setup *setup, const struct record_options *options)
{
	setup->cpu = cpus_model();
	put_targets(&setup->command, options);
	uname(&setup->host);
	setup->metadata = (struct run_metadata){
		.run.started = clock_now(CLOCK_REALTIME),
		.run.cpu_khz = setup->cpu.khz,
		.run.flags =
			options->run_flags | (options->stacks == STACKS_FP ? RUN_UNWIND_FP : 0),
		.command = buffer_text(&setup->command),
		.host = setup->host.nodename,
		.kernel_release = setup->host.release,
		.architecture = setup->host.machine,
		.cpu_model = setup->cpu.name,
	};
	FOR_EACH(event, &setup->events.events)
		TRY(vector_push(&setup->metadata.events, metadata_of(event, options->is_wall)));
	return buffer_check(&setup->command);
}

static bool samples_kernel(const struct run_metadata *metadata)
{
	FOR_EACH(event, &metadata->events) {
		if (event->event.flags & EVENT_KERNEL)
			return true;
	}
	return false;
}

static struct error *open_kernel(struct record_setup *setup, const char *vmlinux)
{
	TRY(kernel_create((struct kernel_paths){ 0 }, &setup->kernel));
	if (!vmlinux)
		return NULL;
	TRY(kernel_use_vmlinux(setup->kernel, vmlinux));
	setup->metadata.vmlinux = setup->vmlinux = realpath(vmlinux, NULL);
	return setup->vmlinux ? NULL
			      : error_errno(errno, "cannot find the full path of %s", vmlinux);
}

struct error *record_setup_init(struct record_setup *setup, const struct record_options *options)
{
	*setup = (struct record_setup){ 0 };
	if (options->filter)
		TRY(sample_filter_init(&setup->filter, options->filter));
	TRY(targets_cpus(&options->targets, &setup->cpus));
	TRY(choose_events(&setup->events, options));
	TRY(describe_run(setup, options));
	if (samples_kernel(&setup->metadata) || options->vmlinux)
		TRY(open_kernel(setup, options->vmlinux));

	setup->request = (struct live_request){
		.targets = &options->targets,
		.events = &setup->events,
		.cpus = &setup->cpus,
		.stacks = options->stacks,
		.capture = options->capture,
		.stack_bytes = options->stack_bytes,
		.starts_enabled = !options->delay,
		.raw_path = options->raw,
		.is_lazy = options->is_lazy,
		.metadata = &setup->metadata,
		.pipeline.metadata = &setup->metadata,
		.pipeline.kernel = setup->kernel,
		.pipeline.filter = options->filter ? &setup->filter : NULL,
		.pipeline.is_live = true,
	};
	return NULL;
}

void record_setup_deinit(struct record_setup *setup)
{
	kernel_destroy(setup->kernel);
	vector_deinit(&setup->metadata.events);
	buffer_deinit(&setup->command);
	free(setup->vmlinux);
	sample_filter_deinit(&setup->filter);
	vector_deinit(&setup->cpus);
	event_list_deinit(&setup->events);
	*setup = (struct record_setup){ 0 };
}
