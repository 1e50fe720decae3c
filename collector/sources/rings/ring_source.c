// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/ring_source.h"

#include "collector/sources/rings/attach.h"
#include "collector/sources/rings/coverage.h"
#include "collector/sources/rings/lazy.h"
#include "collector/sources/rings/reader.h"
#include "collector/sources/rings/synthesize.h"
#include "libbase/clock.h"
#include "libbase/message.h"
#include "libstack/arch/cpus.h"

#define CHECK_INTERVAL (50 * MILLISECOND)

/*
 * PERF_EVENT_IOC_ENABLE and _DISABLE race with clone(): a new thread can inherit the old state, and
 * pass it on to its own children. So the ioctl is repeated for this long.
 */
#define ENABLE_REPEAT_TIME SECOND

struct rings {
	struct source source;
	struct live_request request;
	struct sampler sampler;
	struct drain drain;
	struct raw_file raw; /* closed unless the request asks for it */
	struct ring_reader reader;

	bool has_duplicates;
	uint64_t running_before; /* sampler_running_time() when attaching was done */
	bool is_enabled;
	uint64_t toggled_at; /* when that last changed; 0 if never */
	uint64_t checked_at;
};

static bool accepts(const struct source_request *request)
{
	return request->live;
}

static struct error *create_pipeline(struct rings *rings, int session_fd)
{
	struct live_request *request = &rings->request;
	struct profile_run *run = &request->metadata->run;

	run->cpu_count = (uint32_t)rings->sampler.rings.count;
	run->stack_bytes = (uint32_t)rings->sampler.options.stack_bytes;
	run->max_callchain = rings->sampler.max_callchain;
	request->pipeline.cpu = cpu_native();
	return pipeline_create(request->pipeline, session_fd, &rings->source.pipeline);
}

static struct error *attach_ksymbols(struct rings *rings)
{
	struct kernel_ksymbols *ksymbols = kernel_ksymbols(rings->request.pipeline.kernel);
	TRY(sampler_attach_ksymbols(&rings->sampler, &ksymbols->has_system_wide_ksymbols));

	/*
	 * A command's start is not delayed to list the loaded BPF programs, because those that it
	 * loads itself are reported by PERF_RECORD_KSYMBOL.
	 */
	return targets_are_running(rings->request.targets) ? kernel_ksymbols_prepare(ksymbols)
							   : NULL;
}

static struct error *attach_targets(struct rings *rings)
{
	const struct live_request *request = &rings->request;

	if (request->pipeline.kernel)
		TRY(attach_ksymbols(rings));
	if (!targets_are_running(request->targets))
		return sampler_attach_exec(&rings->sampler, request->command_pid,
					   request->starts_enabled);
	if (request->targets->is_system_wide)
		return attach_to_system(request->targets, &rings->sampler, rings->source.pipeline);

	TRY(attach_to_processes(request->targets, &rings->sampler, rings->source.pipeline,
				request->starts_enabled, &rings->has_duplicates));
	if (rings->has_duplicates)
		pipeline_expect_duplicates(rings->source.pipeline);
	return NULL;
}

static struct error *start_reading(struct rings *rings)
{
	struct pipeline *pipeline = rings->source.pipeline;

	TRY(drain_start(&rings->drain, &rings->sampler, pipeline_stack_tops(pipeline)));
	rings->source.ready_fd = rings->drain.ready_fd;
	rings->reader = (struct ring_reader){
		.drain = &rings->drain,
		.pipeline = pipeline,
		.raw = rings->raw.fd >= 0 ? &rings->raw : NULL,
		.is_lazy = rings->request.is_lazy,
	};
	TRY(loss_meter_init(&rings->reader.losses, &rings->drain));
	if (rings->reader.raw) {
		TRY(raw_file_add_header(&rings->raw, &rings->sampler));
		TRY(raw_synthesize(&rings->raw, pipeline));
	}

	/* The time that attaching took is not recorded. */
	if (rings->request.targets->pids.count) {
		loss_meter_skip_samples(&rings->reader.losses);
		rings->running_before = sampler_running_time(&rings->sampler);
	}
	rings->reader.began = clock_now(CLOCK_MONOTONIC);
	return NULL;
}

static void set_enabled(struct source *source, bool is_enabled)
{
	struct rings *rings = (struct rings *)source;

	sampler_set_enabled(&rings->sampler, is_enabled);
	rings->is_enabled = is_enabled;
	rings->toggled_at = clock_now(CLOCK_MONOTONIC);
}

static struct error *open_rings(struct source *source, const struct source_request *request)
{
	struct rings *rings = (struct rings *)source;
	const struct live_request *live = request->live;
	const struct sampler_options sampler = {
		.events = live->events,
		.cpus = live->cpus,
		.stacks = live->stacks,
		.stack_bytes = live->stack_bytes,
		.reports_data_maps = live->raw_path && live->stacks,
	};

	rings->request = *live;
	rings->drain = DRAIN_CLOSED;
	rings->raw = RAW_FILE_CLOSED;
	TRY(sampler_init(&rings->sampler, sampler));
	TRY(create_pipeline(rings, request->session_fd));
	if (live->raw_path || live->is_lazy)
		TRY(raw_file_open(&rings->raw, live->raw_path, live->directory_fd));
	TRY(attach_targets(rings));
	TRY(start_reading(rings));
	if (live->targets->is_system_wide && live->starts_enabled)
		set_enabled(source, true);
	return NULL;
}

static struct error *begin(struct source *source)
{
	struct raw_file *raw = ((struct rings *)source)->reader.raw;
	return raw ? raw_file_start(raw) : NULL;
}

static struct error *read_rings(struct source *source)
{
	struct rings *rings = (struct rings *)source;
	source->is_exhausted = rings->drain.targets_have_exited;
	TRY(ring_reader_read(&rings->reader));

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (now < rings->checked_at + CHECK_INTERVAL)
		return NULL;
	rings->checked_at = now;
	if (rings->toggled_at && now < rings->toggled_at + ENABLE_REPEAT_TIME)
		sampler_set_enabled(&rings->sampler, rings->is_enabled);
	return NULL;
}

static struct error *sync_rings(struct source *source)
{
	struct ring_reader *reader = &((struct rings *)source)->reader;

	loss_meter_force_read(&reader->losses);
	TRY(ring_reader_read(reader));
	return reader->is_lazy ? NULL : pipeline_advance(source->pipeline, reader->flush_time);
}

static struct error *finish(struct source *source)
{
	struct rings *rings = (struct rings *)source;
	const struct live_request *request = &rings->request;

	drain_stop(&rings->drain);
	TRY(sync_rings(source));
	if (rings->reader.raw)
		TRY(raw_file_finish(&rings->raw, request->metadata));
	if (request->is_lazy)
		TRY(lazy_convert(&rings->raw, &rings->sampler.decoder, source->pipeline));
	TRY(pipeline_drain(source->pipeline));
	if (!request->targets->is_system_wide && !rings->has_duplicates)
		TRY(coverage_check(source->pipeline, request->events,
				   sampler_running_time(&rings->sampler) - rings->running_before));
	TRY(pipeline_finish(source->pipeline));
	return result_file_restore(&rings->raw.named);
}

static void print_diagnostics(const struct source *source)
{
	const struct sampler *sampler = &((const struct rings *)source)->sampler;
	const struct cpu_rings *first = sampler->rings.items;

	message("rings for each of %zu CPUs: %zu KiB for samples, %zu KiB for mappings and tasks",
		sampler->rings.count, first->samples.size / KIB, first->sideband.size / KIB);
	if (sampler->options.stacks != STACKS_NONE)
		message("copies of the stack: up to %zu bytes", sampler->options.stack_bytes);
}

static void close_rings(struct source *source)
{
	struct rings *rings = (struct rings *)source;

	loss_meter_deinit(&rings->reader.losses);
	drain_deinit(&rings->drain);
	sampler_deinit(&rings->sampler);
	pipeline_destroy(source->pipeline);
	raw_file_deinit(&rings->raw);
}

const struct source_type ring_source = {
	.size = sizeof(struct rings),
	.accepts = accepts,
	.open = open_rings,
	.read = read_rings,
	.finish = finish,
	.close = close_rings,
	.begin = begin,
	.set_enabled = set_enabled,
	.sync = sync_rings,
	.print_diagnostics = print_diagnostics,
};
