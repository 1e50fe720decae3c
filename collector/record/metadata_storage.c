// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/metadata_storage.h"

#include "libbase/clock.h"
#include "libbase/text.h"

static struct event_metadata setting_of(const struct event *event)
{
	struct event_metadata metadata = {
		.event = event_of_attr(&event->encodings.items->attr),
		.name = event->name,
		.description = event->description,
		.unit_mask_name = event->unit_mask_name,
	};
	metadata.event.unit_mask = event->unit_mask;
	return metadata;
}

static void put_targets(struct buffer *out, const struct record_options *options)
{
	if (options->targets.is_system_wide)
		buffer_put_text(out, "--system-wide");
	FOR_EACH(pid, &options->targets.pids)
		buffer_printf(out, "%s%u", out->bytes.count ? "," : "--pid ", *pid);
	for (const char *const *word = options->line.operands; *word; word++) {
		buffer_put_text(out, out->bytes.count ? " " : "");
		text_shell_quote(out, *word);
	}
}

struct error *metadata_storage_init(struct metadata_storage *description,
				    const struct record_options *options,
				    const struct sampler *sampler)
{
	struct utsname *host = &description->host;

	*description = (struct metadata_storage){ .cpu = cpus_model() };
	put_targets(&description->command, options);
	uname(host);
	description->metadata = (struct run_metadata){
		.run.started = clock_now(CLOCK_REALTIME),
		.run.cpu_khz = description->cpu.khz,
		.run.cpu_count = (uint32_t)sampler->rings.count,
		.run.flags =
			options->run_flags | (options->stacks == STACKS_FP ? RUN_UNWIND_FP : 0),
		.run.stack_bytes = (uint32_t)sampler->options.stack_bytes,
		.run.max_callchain = sampler->max_callchain,
		.command = buffer_text(&description->command),
		.host = host->nodename,
		.kernel_release = host->release,
		.architecture = host->machine,
		.cpu_model = description->cpu.name,
	};
	FOR_EACH(event, &sampler->options.events->events)
		TRY(vector_push(&description->metadata.events, setting_of(event)));
	return buffer_check(&description->command);
}

void metadata_storage_deinit(struct metadata_storage *description)
{
	vector_deinit(&description->metadata.events);
	buffer_deinit(&description->command);
}
