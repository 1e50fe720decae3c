// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/recorder.h"

#include <sys/resource.h>

#include "libbase/clock.h"
#include "libbase/text.h"

#define FLUSH_INTERVAL SECOND

/* Each step looks at all records that wait, so a burst of wake-ups makes only one. */
#define LEAST_STEP (5 * MILLISECOND)

/* Each image keeps a descriptor, and each event one for every CPU. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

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

static struct event_setting setting_of(const struct event *event)
{
	const struct perf_event_attr *attr = &event->encodings.items[0].attr;

	return (struct event_setting){
		.event.key = { .config = attr->config, .type = attr->type },
		.event.period = attr->freq ? 0 : attr->sample_period,
		.event.frequency = attr->freq ? (uint32_t)attr->sample_freq : 0,
		.event.flags = (attr->exclude_user ? 0 : EVENT_USER) |
			       (attr->exclude_kernel ? 0 : EVENT_KERNEL),
		.event.unit_mask = event->unit_mask,
		.name = event->name,
		.description = event->description,
		.unit_mask_name = event->unit_mask_name,
	};
}

static struct error *describe_run(struct recorder *recorder)
{
	const struct command_line *line = &recorder->options->line;
	struct host *host = &recorder->host;

	for (size_t i = 0; i < line->operand_count; i++) {
		buffer_put_text(&recorder->command, i ? " " : "");
		text_put_shell_word(&recorder->command, line->operands[i]);
	}
	host_describe(host);
	recorder->setting = (struct run_setting){
		.run.started = clock_now(CLOCK_REALTIME),
		.run.cpu_khz = host->cpu_khz,
		.run.cpu_count = (uint32_t)recorder->sampler.rings.count,
		.run.flags = recorder->options->run_flags,
		.command = buffer_text(&recorder->command),
		.host = host->names.nodename,
		.kernel_release = host->names.release,
		.architecture = host->names.machine,
		.cpu_model = host->cpu_model,
	};
	FOR_EACH(event, &recorder->events.events)
		TRY(vector_push(&recorder->setting.events, setting_of(event)));
	return buffer_check(&recorder->command);
}

static bool samples_kernel(const struct run_setting *setting)
{
	FOR_EACH(event, &setting->events) {
		if (event->event.flags & EVENT_KERNEL)
			return true;
	}
	return false;
}

static struct error *note_hidden_kernel(struct recorder *recorder)
{
	FOR_EACH(event, &recorder->events.events) {
		if (event->kernel_refused) {
			AUTO_FREE char *note = event_explain_hidden_kernel();
			TRY_ALLOC(note);
			return pipeline_add_note(&recorder->pipeline, note);
		}
	}
	return NULL;
}

struct error *recorder_init(struct recorder *recorder, const struct record_options *options,
			    int pid)
{
	*recorder = RECORDER_CLOSED;
	recorder->options = options;
	raise_descriptor_limit();
	TRY(choose_events(recorder));
	TRY(session_output_open(&recorder->output, options->directory, options->append));
	TRY(sampler_init(&recorder->sampler,
			 (struct sampler_options){ &recorder->events, options->stacks,
						   options->stack_bytes }));
	TRY(sampler_follow_exec(&recorder->sampler, pid));
	TRY(describe_run(recorder));
	if (samples_kernel(&recorder->setting))
		TRY(kernel_create((struct kernel_paths){ 0 }, &recorder->kernel));

	const struct pipeline_options pipeline = {
		.setting = &recorder->setting,
		.kernel = recorder->kernel,
		.cpu = cpu_native(),
		.is_live = true,
	};
	TRY(pipeline_init(&recorder->pipeline, pipeline, recorder->output.fd));
	TRY(note_hidden_kernel(recorder));
	recorder->flushed_at = clock_now(CLOCK_MONOTONIC);
	return drain_start(&recorder->drain, &recorder->sampler);
}

void recorder_deinit(struct recorder *recorder)
{
	drain_deinit(&recorder->drain);
	sampler_deinit(&recorder->sampler);
	pipeline_deinit(&recorder->pipeline);
	if (recorder->kernel)
		kernel_destroy(recorder->kernel);
	session_output_close(&recorder->output);
	vector_deinit(&recorder->setting.events);
	buffer_deinit(&recorder->command);
	event_list_deinit(&recorder->events);
	*recorder = RECORDER_CLOSED;
}

static void count_duration(struct recorder *recorder)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	recorder->pipeline.profile.tallies[TALLY_DURATION] += now - recorder->flushed_at;
	recorder->flushed_at = now;
}

struct error *recorder_begin(struct recorder *recorder)
{
	TRY(pipeline_flush(&recorder->pipeline));
	return session_output_publish(&recorder->output);
}

static struct error *take_span(struct recorder *recorder, struct queue_span span)
{
	while (span.bytes.left) {
		struct record record;
		if (!decode_record(&recorder->sampler.decoder, &span.bytes, &record))
			return error_new("the kernel wrote a record that cannot be decoded");

		if (record.type == RECORD_LOST_SAMPLES)
			recorder->told.samples += record.lost;
		else if (record.type == RECORD_LOST_RECORDS)
			recorder->told.records += record.lost;
		record.position = span.position;
		TRY(pipeline_add(&recorder->pipeline, &record));
	}
	return NULL;
}

static struct error *take_news(struct recorder *recorder)
{
	struct pipeline *pipeline = &recorder->pipeline;
	struct drain_news news = drain_news(&recorder->drain);
	struct queue_span span;

	while (queue_read(&recorder->drain.queue, &span))
		TRY(take_span(recorder, span));
	pipeline->profile.tallies[TALLY_LOST] += news.dropped.samples;
	pipeline->profile.tallies[TALLY_LOST_RECORDS] += news.dropped.records;
	if (news.gap_time)
		TRY(pipeline_add(pipeline, &(struct record){ .type = RECORD_LOST_RECORDS,
							     .time = news.gap_time,
							     .position = span.position }));
	if (news.horizon < recorder->horizon + LEAST_STEP)
		return NULL;

	recorder->horizon = news.horizon;
	TRY(pipeline_advance(pipeline, news.horizon));
	const struct record *oldest = pipeline_oldest(pipeline);
	queue_release(&recorder->drain.queue, oldest ? oldest->position : span.position);
	return NULL;
}

struct error *recorder_work(struct recorder *recorder)
{
	TRY(take_news(recorder));
	if (clock_now(CLOCK_MONOTONIC) < recorder->flushed_at + FLUSH_INTERVAL)
		return NULL;
	count_duration(recorder);
	return pipeline_flush(&recorder->pipeline);
}

static void count_untold_losses(struct recorder *recorder)
{
	uint64_t *tallies = recorder->pipeline.profile.tallies;
	struct losses all = sampler_losses(&recorder->sampler);
	enum tally kind = sampler_may_hide_loss(&recorder->sampler) ? TALLY_LOST : TALLY_MISSED;

	tallies[kind] += all.samples - MIN(all.samples, recorder->told.samples);
	tallies[TALLY_LOST_RECORDS] += all.records - MIN(all.records, recorder->told.records);
}

struct error *recorder_finish(struct recorder *recorder)
{
	sampler_stop(&recorder->sampler);
	count_duration(recorder);
	drain_stop(&recorder->drain);
	TRY(take_news(recorder));
	count_untold_losses(recorder);
	return pipeline_finish(&recorder->pipeline);
}
