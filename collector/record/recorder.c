// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/recorder.h"

#include <errno.h>

#include "collector/events/adapt.h"
#include "collector/events/cpus.h"
#include "collector/events/open_error.h"
#include "collector/record/hotplug.h"
#include "collector/sources/rings/attach.h"
#include "collector/sources/rings/coverage.h"
#include "collector/sources/rings/lazy.h"
#include "collector/sources/rings/synthesize.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

#define FLUSH_INTERVAL SECOND
#define CHECK_INTERVAL (50 * MILLISECOND)

/* A thread that is being born can miss a switch, or its repetition, and pass the old state on. */
#define SWITCH_REPEATS_FOR SECOND

/* Each step looks at all records that wait, so a burst of wake-ups makes only one. */
#define MIN_STEP (5 * MILLISECOND)

static struct error *choose_events(struct recorder *recorder)
{
	const struct event_request request = {
		.specs = recorder->options->events.items,
		.spec_count = recorder->options->events.count,
		.frequency = recorder->options->frequency,
	};
	TRY(event_list_parse(&recorder->events, &request));
	return event_list_adapt(&recorder->events);
}

static bool samples_kernel(const struct run_metadata *metadata)
{
	FOR_EACH(event, &metadata->events) {
		if (event->event.flags & EVENT_KERNEL)
			return true;
	}
	return false;
}

static struct error *note_hidden_kernel(struct recorder *recorder)
{
	AUTO_BUFFER struct buffer note = { 0 };
	TRY(note_hidden_kernel_mode(&recorder->events, "kernel time is not seen", &note));
	return note.bytes.count ? pipeline_add_note(&recorder->pipeline, buffer_text(&note)) : NULL;
}

static struct error *follow_kernel(struct recorder *recorder)
{
	const char *vmlinux = recorder->options->vmlinux;

	TRY(kernel_create((struct kernel_paths){ 0 }, &recorder->kernel));
	if (vmlinux) {
		TRY(kernel_use_vmlinux(recorder->kernel, vmlinux));
		recorder->vmlinux = realpath(vmlinux, NULL);
		if (!recorder->vmlinux)
			return error_errno(errno, "cannot find the full path of %s", vmlinux);
		recorder->description.metadata.vmlinux = recorder->vmlinux;
	}

	struct kernel_ksymbols *generated = kernel_ksymbols(recorder->kernel);
	TRY(sampler_attach_ksymbols(&recorder->sampler, &generated->has_system_wide_ksymbols));

	/* A command is not kept waiting: the programs that it loads come with records. */
	return record_options_attach(recorder->options) ? kernel_ksymbols_prepare(generated) : NULL;
}

static struct error *make_pipeline(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	TRY(metadata_storage_init(&recorder->description, options, &recorder->sampler));
	if (samples_kernel(&recorder->description.metadata) || options->vmlinux)
		TRY(follow_kernel(recorder));

	const struct pipeline_options pipeline = {
		.metadata = &recorder->description.metadata,
		.kernel = recorder->kernel,
		.cpu = cpu_native(),
		.filter = options->filter ? &recorder->filter : NULL,
		.is_live = true,
	};
	TRY(pipeline_init(&recorder->pipeline, pipeline, recorder->output.fd));
	return note_hidden_kernel(recorder);
}

struct error *recorder_init(struct recorder *recorder, const struct record_options *options,
			    struct runtimes *runtimes, int pid)
{
	*recorder = RECORDER_CLOSED;
	recorder->options = options;
	recorder->runtimes = runtimes;
	recorder->hooks =
		(struct hooks){ .command = options->on_rotate, .directory = options->directory };
	targets_raise_descriptor_limit();
	if (options->filter)
		TRY(filter_init(&recorder->filter, options->filter));
	TRY(targets_cpus(&options->targets, &recorder->cpus));
	TRY(cpus_online(NULL, &recorder->online));
	TRY(choose_events(recorder));
	TRY(session_output_open(&recorder->output, options->directory, options->append));

	const struct sampler_options sampler = {
		.events = &recorder->events,
		.cpus = &recorder->cpus,
		.stacks = options->stacks,
		.stack_bytes = options->stack_bytes,
		.reports_data_maps = options->raw && options->stacks,
	};
	TRY(sampler_init(&recorder->sampler, sampler));
	TRY(make_pipeline(recorder));
	if (options->raw || options->is_lazy)
		TRY(raw_file_open(&recorder->raw, options->raw, recorder->output.directory_fd));

	bool attaches = record_options_attach(options);
	TRY(attaches ? attach(&options->targets, &recorder->sampler, &recorder->pipeline,
			      !options->delay)
		     : sampler_attach_exec(&recorder->sampler, pid, !options->delay));
	TRY(drain_start(&recorder->drain, &recorder->sampler, &recorder->pipeline.stacks.tops));
	TRY(loss_meter_init(&recorder->losses, &recorder->drain));
	if (recorder->raw.fd >= 0) {
		TRY(raw_file_describe(&recorder->raw, &recorder->sampler));
		TRY(raw_synthesize(&recorder->raw, &recorder->pipeline));
	}
	if (runtimes && attaches)
		TRY(runtimes_attach(runtimes, &options->targets, &recorder->pipeline));

	if (options->targets.pids.count) {
		/* The time that attaching took is not recorded. */
		loss_meter_skip_samples(&recorder->losses);
		recorder->running_before = sampler_running_time(&recorder->sampler);
	}
	recorder->began = recorder->flushed_at = recorder->counted_at = clock_now(CLOCK_MONOTONIC);
	if (options->targets.is_system_wide && !options->delay)
		recorder_sample(recorder, true);
	recorder->is_sampling = !options->delay;
	return NULL;
}

void recorder_deinit(struct recorder *recorder)
{
	if (recorder->runtimes)
		runtimes_detach(recorder->runtimes);
	loss_meter_deinit(&recorder->losses);
	drain_deinit(&recorder->drain);
	sampler_deinit(&recorder->sampler);
	pipeline_deinit(&recorder->pipeline);
	if (recorder->kernel)
		kernel_destroy(recorder->kernel);
	raw_file_deinit(&recorder->raw);
	session_output_close(&recorder->output);
	rotation_deinit(&recorder->rotation);
	metadata_storage_deinit(&recorder->description);
	filter_deinit(&recorder->filter);
	free(recorder->vmlinux);
	vector_deinit(&recorder->cpus);
	vector_deinit(&recorder->online);
	event_list_deinit(&recorder->events);
	*recorder = RECORDER_CLOSED;
}

static void count_duration(struct recorder *recorder)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (recorder->is_sampling)
		recorder->pipeline.profile.stats[STAT_DURATION] += now - recorder->counted_at;
	recorder->counted_at = now;
}

void recorder_sample(struct recorder *recorder, bool is_on)
{
	sampler_set_enabled(&recorder->sampler, is_on);
	count_duration(recorder);
	recorder->is_sampling = is_on;
	recorder->switched_at = recorder->counted_at;
}

static struct error *prune(struct recorder *recorder)
{
	uint64_t keep = recorder->options->keep;
	if (!keep)
		return NULL;
	keep = MAX(keep, hooks_sessions_needed(&recorder->hooks) + 1);
	return rotation_prune(&recorder->rotation, &recorder->output, (size_t)keep);
}

static struct error *publish_session(struct recorder *recorder)
{
	if (recorder->options->rotate)
		TRY(rotation_add_session(&recorder->rotation, &recorder->output,
					 recorder->description.metadata.run.started));
	TRY(session_output_publish(&recorder->output));
	return prune(recorder);
}

static struct error *begin_session(struct recorder *recorder)
{
	TRY(pipeline_flush(&recorder->pipeline));
	return publish_session(recorder);
}

/* The command may have cleaned its directory, and our session with it. We still have the file. */
static struct error *restore_session(struct recorder *recorder)
{
	struct session_output *output = &recorder->output;
	const char *name = rotation_newest(&recorder->rotation);

	if (session_output_is_at(output, name ? name : SESSION_CURRENT))
		return NULL;
	message("the session in %s was moved or removed during the recording, and is written again",
		output->directory);
	TRY(session_output_recreate(output));
	rotation_drop_newest(&recorder->rotation);
	return publish_session(recorder);
}

struct error *recorder_begin(struct recorder *recorder)
{
	if (recorder->raw.fd >= 0)
		TRY(raw_file_start(&recorder->raw));
	return begin_session(recorder);
}

static struct error *add_to_raw_file(struct recorder *recorder, struct cursor bytes,
				     const struct record *record)
{
	raw_file_add(&recorder->raw, bytes, record->time);
	if (record->type != RECORD_MAP || recorder->options->is_lazy)
		return NULL;

	struct build_id id;
	TRY(pipeline_find_build_id(&recorder->pipeline, record, &id));
	raw_file_set_build_id(&recorder->raw, bytes.left, &id);
	return NULL;
}

/* `position` is that of the latest span of the queue. */
static struct error *take_losses(struct recorder *recorder, uint64_t position)
{
	AUTO_VECTOR record_vector losses = { 0 };

	TRY(loss_meter_poll(&recorder->losses, MAX(recorder->flush_time, recorder->began),
			    &losses));
	FOR_EACH(record, &losses) {
		if (recorder->raw.fd >= 0)
			raw_file_add_loss(&recorder->raw, &recorder->sampler, record);
		record->position = position;
		if (!recorder->options->is_lazy || record->type == RECORD_MISSED_SAMPLES)
			TRY(pipeline_add(&recorder->pipeline, record));
	}
	return NULL;
}

static struct error *take_span(struct recorder *recorder, struct queue_span span)
{
	while (span.bytes.left) {
		struct cursor bytes = span.bytes;
		struct record record;
		if (!decode_record(&recorder->sampler.decoder, &span.bytes, &record))
			return error_new("the kernel wrote a record that cannot be decoded");

		pipeline_correct_time(&recorder->pipeline, &record);
		if ((record.type == RECORD_SAMPLE && record.time < recorder->began) ||
		    !loss_meter_filter(&recorder->losses, &record))
			continue;
		if (recorder->raw.fd >= 0)
			TRY(add_to_raw_file(recorder,
					    cursor_slice(&bytes, bytes.left - span.bytes.left),
					    &record));
		if (recorder->options->is_lazy)
			continue;
		record.position = span.position;
		if (recorder->runtimes)
			TRY(runtimes_on_record(recorder->runtimes, &record));
		TRY(pipeline_add(&recorder->pipeline, &record));
	}
	return NULL;
}

static struct error *take_records(struct recorder *recorder)
{
	struct pipeline *pipeline = &recorder->pipeline;
	uint64_t flush_time = drain_flush_time(&recorder->drain);
	struct queue_span span;

	while (queue_read(&recorder->drain.queue, &span))
		TRY(take_span(recorder, span));
	TRY(take_losses(recorder, span.position));
	if (flush_time < recorder->flush_time + MIN_STEP)
		return NULL;

	recorder->flush_time = flush_time;
	if (recorder->raw.fd >= 0)
		TRY(raw_file_flush(&recorder->raw, flush_time));
	if (recorder->options->is_lazy) {
		queue_release(&recorder->drain.queue, span.position);
		return NULL;
	}
	TRY(pipeline_advance(pipeline, flush_time));
	const struct record *oldest = pipeline_oldest(pipeline);
	queue_release(&recorder->drain.queue, oldest ? oldest->position : span.position);
	return NULL;
}

static void check_on_targets(struct recorder *recorder, uint64_t now)
{
	recorder->checked_at = now;
	if (recorder->switched_at && now < recorder->switched_at + SWITCH_REPEATS_FOR)
		sampler_set_enabled(&recorder->sampler, recorder->is_sampling);
	if (recorder->options->targets.pids.count)
		recorder->targets_are_gone = sampler_all_targets_exited(&recorder->sampler);
}

static struct error *check_on_machine(struct recorder *recorder)
{
	if (recorder->kernel)
		TRY(kernel_watch(recorder->kernel));
	return hotplug_check(NULL, &recorder->online, &recorder->pipeline);
}

struct error *recorder_work(struct recorder *recorder)
{
	TRY(take_records(recorder));

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (now >= recorder->checked_at + CHECK_INTERVAL)
		check_on_targets(recorder, now);
	if (now < recorder->flushed_at + FLUSH_INTERVAL)
		return NULL;
	recorder->flushed_at = now;
	if (recorder->runtimes)
		TRY(runtimes_poll(recorder->runtimes, &recorder->pipeline, recorder->flush_time));
	if (hooks_reap(&recorder->hooks))
		TRY(prune(recorder));
	TRY(check_on_machine(recorder));
	count_duration(recorder);
	return pipeline_flush(&recorder->pipeline);
}

struct error *recorder_rotate(struct recorder *recorder)
{
	loss_meter_hurry(&recorder->losses);
	TRY(take_records(recorder));
	TRY(pipeline_advance(&recorder->pipeline, recorder->flush_time));
	count_duration(recorder);
	TRY(pipeline_end_file(&recorder->pipeline));
	TRY(restore_session(recorder));

	TRY(session_output_next(&recorder->output));
	hooks_reap(&recorder->hooks);
	TRY(hooks_start(&recorder->hooks, rotation_newest(&recorder->rotation)));
	recorder->description.metadata.run.started = clock_now(CLOCK_REALTIME);
	TRY(pipeline_begin_file(&recorder->pipeline, recorder->output.fd));
	return begin_session(recorder);
}

struct error *recorder_finish(struct recorder *recorder)
{
	struct pipeline *pipeline = &recorder->pipeline;

	recorder_sample(recorder, false);
	drain_stop(&recorder->drain);
	loss_meter_hurry(&recorder->losses);
	TRY(take_records(recorder));

	if (recorder->raw.fd >= 0)
		TRY(raw_file_finish(&recorder->raw, &recorder->description.metadata));
	if (recorder->options->is_lazy)
		TRY(lazy_convert(&recorder->raw, &recorder->sampler.decoder, pipeline));
	TRY(pipeline_advance(pipeline, UINT64_MAX));
	TRY(check_on_machine(recorder));
	TRY(pipeline_flush(pipeline));
	if (!recorder->options->targets.is_system_wide && !pipeline->has_duplicates)
		TRY(coverage_check(pipeline, &recorder->events,
				   sampler_running_time(&recorder->sampler) -
					   recorder->running_before));
	TRY(pipeline_finish(pipeline));
	TRY(restore_session(recorder));
	TRY(result_file_restore(&recorder->raw.named));

	file_close(&recorder->output.fd);
	TRY(hooks_start(&recorder->hooks, rotation_newest(&recorder->rotation)));
	hooks_await(&recorder->hooks);
	return prune(recorder);
}
