// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin record`: starts the command if there is one, records, and says how it went. */
#include <inttypes.h>

#include "collector/commands.h"
#include "collector/pipeline/summary.h"
#include "collector/record/control.h"
#include "collector/targets/wrapper.h"
#include "libbase/clock.h"
#include "libbase/message.h"

/* A shorter run is not slow, whatever it spends its time on. */
#define MIN_SLOW_DURATION (200 * MILLISECOND)

static void print_diagnostics(const struct recorder *recorder)
{
	const struct pipeline_totals *totals = pipeline_get_totals(recorder->source->pipeline);

	FOR_EACH(metadata, &recorder->setup.metadata.events) {
		const struct profile_event *event = &metadata->event;
		message("event %s: type %" PRIu32 ", config %#" PRIx64 ", %s %" PRIu64,
			metadata->name, event->key.type, event->key.config,
			event->period ? "period" : "frequency",
			event->period ? event->period : event->frequency);
	}
	recorder->source->type->print_diagnostics(recorder->source);
	message("%" PRIu32 " images cached, %" PRIu64 " records late", totals->cached_images,
		totals->stats[STAT_LATE]);
}

static void suggest_wall(const struct source *source)
{
	uint64_t duration = pipeline_get_totals(source->pipeline)->stats[STAT_DURATION];

	if (source->cpu_time && duration >= MIN_SLOW_DURATION && source->cpu_time < duration / 2)
		message("the target mostly waited, and ran for only %.2f s of %.2f s; record with "
			"--wall to see where it waits",
			(double)source->cpu_time / SECOND, (double)duration / SECOND);
}

static struct error *prepare(void *context, int pid)
{
	struct recorder *recorder = context;
	return recorder_init(recorder, recorder->options, recorder->jit, pid);
}

static struct error *record_to_end(void *context, struct child *child, int signals)
{
	struct recorder *recorder = context;

	TRY(recorder_begin(recorder));
	TRY(control_record(recorder, child, signals));
	TRY(recorder_finish(recorder));

	if (recorder->options->verbose)
		print_diagnostics(recorder);
	if (recorder->setup.events.fell_back)
		message("this machine cannot count cycles (no PMU), so cpu-clock was sampled");
	suggest_wall(recorder->source);
	summary_print(recorder->source->pipeline, recorder->options->directory);
	return NULL;
}

static void finish(void *context)
{
	recorder_deinit(context);
}

int record_main(int argc, const char **argv)
{
	CLEANUP(record_options_deinit) struct record_options options;

	struct error *err = record_options_parse(&options, argc, argv);
	if (err || options.line.help_shown)
		return (int)command_finish(err);

	struct recorder recorder = RECORDER_CLOSED;
	recorder.options = &options;

	CLEANUP(jit_support_deinit) struct jit_support jit = JIT_SUPPORT_NONE;
	if (options.jit) {
		recorder.jit = &jit;
		err = jit_support_init(&jit, &options.targets, options.line.operands);
		if (err)
			return wrapper_fail(err, options.line.operand_count);
	}

	const struct measurement measurement = {
		.activity = "recording",
		.own_signal = SIGUSR1,
		.environment = jit.env.environment.items,
		.prepare = prepare,
		.run = record_to_end,
		.close = finish,
	};
	return wrapper_measure(&measurement, &recorder, options.line.operands);
}
