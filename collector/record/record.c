// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin record`: starts the command if there is one, records, and says how it went. */
#include <inttypes.h>

#include "collector/commands.h"
#include "collector/live/signals.h"
#include "collector/pipeline/summary.h"
#include "collector/record/control.h"
#include "libbase/file.h"
#include "libbase/message.h"

static void print_diagnostics(const struct recorder *recorder)
{
	const struct cpu_rings *rings = recorder->sampler.rings.items;

	FOR_EACH(setting, &recorder->description.setting.events) {
		const struct profile_event *event = &setting->event;
		message("event %s: type %" PRIu32 ", config %#" PRIx64 ", %s %" PRIu64,
			setting->name, event->key.type, event->key.config,
			event->period ? "period" : "frequency",
			event->period ? event->period : event->frequency);
	}
	message("rings for each of %zu CPUs: %zu KiB for samples, %zu KiB for mappings and tasks",
		recorder->sampler.rings.count, rings->samples.size / KIB,
		rings->sideband.size / KIB);
	if (recorder->sampler.options.stacks != STACKS_NONE)
		message("copies of the stack: up to %zu bytes",
			recorder->sampler.options.stack_bytes);
	message("%" PRIu32 " images cached, %" PRIu64 " records late",
		recorder->pipeline.processes.mappings.images.images.count,
		recorder->pipeline.tallies[TALLY_LATE]);
}

static struct error *record_to_end(struct recorder *recorder, struct child *child, int signals)
{
	TRY(recorder_begin(recorder));
	TRY(control_record(recorder, child, signals));
	TRY(recorder_finish(recorder));

	if (recorder->options->verbose)
		print_diagnostics(recorder);
	if (recorder->events.fell_back)
		message("this machine cannot count cycles (no PMU), so cpu-clock was sampled");
	summary_print(&recorder->pipeline, recorder->options->directory);
	return NULL;
}

static int fail(struct error *err)
{
	int status = err->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_WRAPPER_FAILED;
	message_error(err);
	return status;
}

static int record_command(const struct record_options *options)
{
	CLEANUP(child_deinit) struct child child = CHILD_NONE;
	CLEANUP(recorder_deinit) struct recorder recorder = RECORDER_CLOSED;
	AUTO_CLOSE int signals = -1;

	struct error *err = child_fork(&child, options->line.operands);
	if (!err)
		err = signals_take_over(&signals);
	if (!err)
		err = recorder_init(&recorder, options, child.pid);
	if (err)
		return fail(err);

	err = child_release(&child);
	if (err) {
		message_error(err);
		return child.status;
	}

	err = record_to_end(&recorder, &child, signals);
	bool has_failed = err;
	message_error(err);

	/* Neither our trouble nor the end of --duration is a reason to end the user's command. */
	recorder_deinit(&recorder);
	if (child.pid)
		message("recording has stopped, and the command runs on");
	control_await(&child, signals);
	return has_failed ? STATUS_WRAPPER_FAILED : child.status;
}

static struct error *record_without_command(const struct record_options *options)
{
	CLEANUP(recorder_deinit) struct recorder recorder = RECORDER_CLOSED;
	AUTO_CLOSE int signals = -1;

	TRY(signals_take_over(&signals));
	TRY(recorder_init(&recorder, options, 0));
	return record_to_end(&recorder, NULL, signals);
}

int record_main(int argc, const char **argv)
{
	CLEANUP(record_options_deinit) struct record_options options;

	struct error *err = record_options_parse(&options, argc, argv);
	if (err || options.line.answered)
		return (int)command_finish(err);
	if (!options.line.operand_count)
		return (int)command_finish(record_without_command(&options));
	return record_command(&options);
}
