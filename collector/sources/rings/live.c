// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/live.h"

#include "collector/sources/rings/attach.h"
#include "collector/sources/rings/coverage.h"
#include "collector/sources/rings/lazy.h"
#include "collector/sources/rings/sizing.h"
#include "collector/sources/rings/synthesize.h"
#include "libbase/clock.h"
#include "libbase/message.h"
#include "libbase/thread.h"
#include "libstack/arch/cpus.h"

#define CHECK_INTERVAL (50 * MILLISECOND)

/*
 * PERF_EVENT_IOC_ENABLE and _DISABLE race with clone(): a new thread can inherit the old state, and
 * pass it on to its own children. So the ioctl is repeated for this long.
 */
#define ENABLE_REPEAT_TIME SECOND

static struct error *on_interpreter(void *context, const struct interpreter_process *process)
{
	struct live_source *live = context;
	const struct ring_hooks *hooks = &live->reader.hooks;

	if (live->reader.stops)
		TRY(stops_add_process(live->reader.stops, process));
	return hooks->on_interpreter ? hooks->on_interpreter(hooks->context, process) : NULL;
}

static bool samples_cpu_time(const struct event_list *events)
{
	FOR_EACH(event, &events->events) {
		const struct perf_event_attr *attr = &event->encodings.items->attr;
		if ((event_attr_is_clock(attr) || event_attr_is_cycles(attr)) &&
		    !attr->exclude_user)
			return true;
	}
	return false;
}

/* Returns NULL if running threads are to be stopped. */
static const char *why_not_stop(const struct live_request *request)
{
	if (request->is_lazy)
		return "--lazy-conversion keeps only perf's records, which cannot hold them";
	if (!samples_cpu_time(request->events))
		return "without BPF capture, only cpu-clock, task-clock and cycles can have them";
	if (!(request->metadata->run.flags & RUN_JIT))
		return "without BPF capture, that takes --jit, which stops their threads briefly";
	return NULL;
}

/* A BPF program captures the frames of interpreters itself. */
static struct error *plan_interpreters(struct live_source *live, bool has_program)
{
	struct live_request *request = &live->request;
	struct interpreter_options *options = &request->pipeline.interpreters;
	const struct stops_options stops = {
		.samples_per_second = sizing_samples_per_second(request->events),
		.stack_bytes = request->stack_bytes,
		.is_enabled = request->starts_enabled,
		.samples_kernel = request->pipeline.kernel,
		.is_wall = run_metadata_wall_interval(request->metadata),
	};

	*options = (struct interpreter_options){ on_interpreter, live,
						 .advice = has_program ? NULL
								       : why_not_stop(request) };
	if (has_program || options->advice || request->stacks == STACKS_NONE)
		return NULL;
	TRY(stops_create(stops, &live->reader.stops));
	options->samples_per_stop = stops_samples_per_stop(live->reader.stops);
	return NULL;
}

static struct error *create_pipeline(struct live_source *live, size_t stack_bytes, int session_fd)
{
	struct live_request *request = &live->request;
	struct profile_run *run = &request->metadata->run;

	run->cpu_count = live->sampler.online_cpus;
	run->stack_bytes = (uint32_t)stack_bytes;
	run->max_callchain = live->sampler.max_callchain;
	request->pipeline.cpu = cpu_native();
	return pipeline_create(request->pipeline, session_fd, &live->source.pipeline);
}

static struct error *attach_targets(struct live_source *live)
{
	const struct live_request *request = &live->request;

	if (!targets_are_running(request->targets))
		return sampler_attach_exec(&live->sampler, request->command_pid,
					   request->starts_enabled);
	if (request->targets->is_system_wide)
		return attach_to_system(request->targets, &live->sampler, live->source.pipeline);

	TRY(attach_to_processes(request->targets, &live->sampler, live->source.pipeline,
				request->starts_enabled, &live->has_duplicates));
	if (live->has_duplicates)
		pipeline_expect_duplicates(live->source.pipeline);
	return NULL;
}

static struct error *list_ksymbols(void *kernel)
{
	return kernel_ksymbols_prepare(kernel_ksymbols(kernel));
}

static struct error *attach_and_drain(struct live_source *live)
{
	struct kernel *kernel = live->request.pipeline.kernel;
	struct background_work listing = { 0 };

	if (kernel) {
		TRY(sampler_attach_ksymbols(&live->sampler));
		kernel_ksymbols(kernel)->has_system_wide_ksymbols =
			live->sampler.has_system_wide_ksymbols;
	}

	/*
	 * Reading kallsyms takes as long as attaching to about a thousand processes, so neither
	 * attaching nor draining waits for it. A command's start is spared it altogether, because
	 * the BPF programs that it loads itself are reported by PERF_RECORD_KSYMBOL.
	 */
	if (kernel && targets_are_running(live->request.targets))
		background_start(&listing, list_ksymbols, kernel);
	struct error *err = attach_targets(live);
	if (!err)
		err = drain_start(&live->drain, &live->sampler,
				  pipeline_stack_tops(live->source.pipeline));
	return error_first(err, background_finish(&listing));
}

static struct error *start_reading(struct live_source *live, struct ring_hooks hooks)
{
	struct pipeline *pipeline = live->source.pipeline;

	live->source.ready_fd = live->drain.ready_fd;
	live->reader = (struct ring_reader){
		.hooks = hooks,
		.stops = live->reader.stops,
		.drain = &live->drain,
		.pipeline = pipeline,
		.raw = live->raw.fd >= 0 ? &live->raw : NULL,
		.is_lazy = live->request.is_lazy,
	};
	TRY(loss_meter_init(&live->reader.losses, &live->drain));
	if (live->reader.raw) {
		TRY(raw_file_add_header(&live->raw, &live->sampler));
		TRY(raw_synthesize(&live->raw, pipeline));
	}

	/* The time that attaching took is not recorded. */
	TRY(pipeline_await_runtimes(pipeline));
	if (live->request.targets->pids.count) {
		loss_meter_skip_samples(&live->reader.losses);
		live->running_before = sampler_running_time(&live->sampler);
	}
	live->reader.began = clock_now(CLOCK_MONOTONIC);
	return NULL;
}

struct error *live_source_set_enabled(struct source *source, bool is_enabled)
{
	struct live_source *live = (struct live_source *)source;

	if (!is_enabled)
		multiplexing_pause(&live->multiplexing);
	sampler_set_enabled(&live->sampler, is_enabled);
	if (is_enabled)
		multiplexing_resume(&live->multiplexing);
	if (live->reader.stops)
		stops_set_enabled(live->reader.stops, is_enabled);
	live->is_enabled = is_enabled;
	live->toggled_at = clock_now(CLOCK_MONOTONIC);
	return NULL;
}

/* 64 KiB is what users give to mean the maximum, so that is accepted and rounded down. */
static struct error *check_stack_bytes(const struct source *source, size_t stack_bytes)
{
	if (stack_bytes <= RECORD_MAX_BYTES)
		return NULL;

	struct error *err = error_usage(
		"--stack-size=%zu needs BPF capture, since perf copies at most %zu bytes",
		stack_bytes, STACK_COPY_MAX_BYTES);
	return source->fallback_reason ? error_hint(err, "%s", source->fallback_reason->message)
				       : err;
}

struct error *live_source_open(struct live_source *live,
			       const struct source_request *source_request,
			       struct live_source_options options)
{
	const struct live_request *request = source_request->live;
	const struct sampler_options sampler = {
		.events = request->events,
		.cpus = request->cpus,
		.samples_new_cpus = !request->targets->cpu_list,
		.stacks = options.program ? STACKS_NONE : request->stacks,
		.stack_bytes = request->stack_bytes,
		.reports_data_maps = request->raw_path && request->stacks,
		.reports_switches = options.reports_switches,
		.program = options.program,
	};

	if (!options.program)
		TRY(check_stack_bytes(&live->source, request->stack_bytes));
	live->request = *request;
	live->drain = DRAIN_CLOSED;
	live->raw = RAW_FILE_CLOSED;
	live->is_open = true;
	TRY(sampler_init(&live->sampler, sampler));
	TRY(multiplexing_init(&live->multiplexing, &live->sampler, request->targets->is_system_wide,
			      request->starts_enabled));
	TRY(plan_interpreters(live, options.program));
	TRY(create_pipeline(live,
			    options.program ? options.program_stack_bytes
					    : live->sampler.options.stack_bytes,
			    source_request->session_fd));
	if (request->raw_path || request->is_lazy)
		TRY(raw_file_open(&live->raw, request->raw_path, request->directory_fd));
	TRY(attach_and_drain(live));
	TRY(start_reading(live, options.hooks));
	if (request->targets->is_system_wide && request->starts_enabled)
		TRY(live_source_set_enabled(&live->source, true));
	return NULL;
}

/* The mappings that were made on a CPU before it had events are missing, as after a loss. */
static struct error *add_sideband_gap(struct ring_reader *reader)
{
	struct record begin = { .type = RECORD_GAP_BEGIN,
				.cpu = CPU_UNKNOWN,
				.time = MAX(reader->flush_time, reader->began),
				.loss.event = SIDEBAND_EVENT };
	struct record end = { .type = RECORD_GAP_END,
			      .cpu = CPU_UNKNOWN,
			      .time = clock_now(CLOCK_MONOTONIC) };
	TRY(ring_reader_add(reader, &begin));
	return ring_reader_add(reader, &end);
}

struct error *live_source_add_cpu(struct source *source, int cpu, bool *is_sampled)
{
	struct live_source *live = (struct live_source *)source;
	*is_sampled = sampler_covers_cpu(&live->sampler, cpu);
	if (!live->request.targets->is_system_wide)
		return NULL;

	/* The header of a raw file already lists every event that the file may have. */
	if (live->reader.raw) {
		*is_sampled = false;
		return NULL;
	}

	size_t known = live->sampler.open.count;
	drain_stop(&live->drain);
	struct error *err = attach_to_cpu(live->request.targets, &live->sampler, cpu);
	*is_sampled &= !err;
	sampler_set_enabled(&live->sampler, live->is_enabled);
	TRY(error_first(error_ignore_unless_oom(err),
			loss_meter_add_events(&live->reader.losses, known)));
	TRY(drain_resume(&live->drain));
	return add_sideband_gap(&live->reader);
}

struct error *live_source_add_checkpoint(struct live_source *live, enum checkpoint_kind kind)
{
	struct record record = { .type = RECORD_CHECKPOINT,
				 .time = clock_now(CLOCK_MONOTONIC),
				 .checkpoint = kind };
	return ring_reader_add(&live->reader, &record);
}

struct error *live_source_catch_up(struct live_source *live)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);

	drain_await(&live->drain, now);
	TRY(ring_reader_read(&live->reader));
	return pipeline_advance(live->source.pipeline, now);
}

struct error *live_source_begin(struct source *source)
{
	struct raw_file *raw = ((struct live_source *)source)->reader.raw;
	return raw ? raw_file_start(raw) : NULL;
}

struct error *live_source_read(struct source *source)
{
	struct live_source *live = (struct live_source *)source;
	source->is_exhausted = live->drain.targets_have_exited;
	TRY(ring_reader_read(&live->reader));
	TRY(pipeline_poll_runtimes(source->pipeline));

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (now < live->checked_at + CHECK_INTERVAL)
		return NULL;
	live->checked_at = now;
	if (live->toggled_at && now < live->toggled_at + ENABLE_REPEAT_TIME)
		sampler_set_enabled(&live->sampler, live->is_enabled);
	return NULL;
}

struct error *live_source_sync(struct source *source, enum sync_reason reason)
{
	struct ring_reader *reader = &((struct live_source *)source)->reader;

	if (reason == SYNC_FLUSH)
		return NULL;
	loss_meter_force_read(&reader->losses);
	TRY(ring_reader_read(reader));
	return reader->is_lazy ? NULL : pipeline_advance(source->pipeline, reader->flush_time);
}

/* Checks the samples against the time that the targets ran. A system has no such total. */
static struct error *check_cpu_time(struct live_source *live)
{
	const struct live_request *request = &live->request;
	if (request->targets->is_system_wide || live->has_duplicates ||
	    run_metadata_wall_interval(request->metadata))
		return NULL;

	live->source.cpu_time = MAX(sampler_cpu_time(&live->sampler), 1);
	return coverage_check(live->source.pipeline, request->events,
			      sampler_running_time(&live->sampler) - live->running_before);
}

struct error *live_source_finish(struct source *source)
{
	struct live_source *live = (struct live_source *)source;
	const struct live_request *request = &live->request;

	drain_stop(&live->drain);
	TRY(live_source_sync(source, SYNC_END_OF_FILE));
	stops_destroy(TAKE(live->reader.stops));
	if (live->reader.raw)
		TRY(raw_file_finish(&live->raw, request->metadata));
	if (request->is_lazy)
		TRY(lazy_convert(&live->raw, &live->sampler.decoder, source->pipeline));
	TRY(pipeline_drain(source->pipeline));
	TRY(check_cpu_time(live));
	TRY(multiplexing_check(&live->multiplexing, source->pipeline));
	TRY(pipeline_finish(source->pipeline));
	return result_file_restore(&live->raw.named);
}

void live_source_print_diagnostics(const struct source *source)
{
	const struct sampler *sampler = &((const struct live_source *)source)->sampler;
	const struct cpu_rings *first = sampler->rings.items;

	message("rings for each of %zu CPUs: %zu KiB for samples, %zu KiB for mappings and tasks",
		sampler->rings.count, first->samples.size / KIB, first->sideband.size / KIB);
	if (sampler->options.stacks == STACKS_NONE)
		return;
	message("capture: perf%s%s", source->fallback_reason ? ", because " : "",
		source->fallback_reason ? source->fallback_reason->message : "");
	message("copies of the stack: up to %zu bytes", sampler->options.stack_bytes);
}

void live_source_close(struct source *source)
{
	struct live_source *live = (struct live_source *)source;

	if (!live->is_open)
		return;
	stops_destroy(live->reader.stops);
	loss_meter_deinit(&live->reader.losses);
	drain_deinit(&live->drain);
	multiplexing_deinit(&live->multiplexing);
	sampler_deinit(&live->sampler);
	pipeline_destroy(source->pipeline);
	raw_file_deinit(&live->raw);
}
