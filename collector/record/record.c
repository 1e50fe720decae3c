// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin record`: runs the command, and records until it ends. */
#include <inttypes.h>
#include <poll.h>

#include "collector/commands.h"
#include "collector/live/child.h"
#include "collector/live/signals.h"
#include "collector/pipeline/summary.h"
#include "collector/record/recorder.h"
#include "libbase/file.h"
#include "libbase/message.h"

/* Waits for the command's end. Meanwhile it passes signals on, and records if given a recorder. */
static struct error *attend(struct child *child, int signals, struct recorder *recorder)
{
	struct pollfd watched[] = {
		{ .fd = signals, .events = POLLIN },
		{ .fd = recorder ? recorder_fd(recorder) : -1, .events = POLLIN },
	};

	while (child->pid) {
		if (poll(watched, ARRAY_COUNT(watched), -1) < 0)
			continue;
		for (struct signalfd_siginfo signal;
		     watched[0].revents && signals_next(signals, &signal);) {
			if (signal.ssi_signo == SIGCHLD)
				child_reap(child);
			else
				child_forward(child, (int)signal.ssi_signo, signal.ssi_code);
		}
		if (recorder && watched[1].revents)
			TRY(recorder_work(recorder));
	}
	return NULL;
}

static void print_diagnostics(const struct recorder *recorder)
{
	const struct cpu_rings *rings = recorder->sampler.rings.items;

	FOR_EACH(setting, &recorder->setting.events) {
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
	TRY(attend(child, signals, recorder));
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
	if (!err)
		return child.status;

	/* Our trouble is no reason to end the user's command. */
	message_error(err);
	recorder_deinit(&recorder);
	if (child.pid)
		message("recording has stopped, and the command runs on");
	error_destroy(attend(&child, signals, NULL));
	return STATUS_WRAPPER_FAILED;
}

int record_main(int argc, const char **argv)
{
	CLEANUP(record_options_deinit) struct record_options options;

	struct error *err = record_options_parse(&options, argc, argv);
	if (err || options.line.answered)
		return (int)command_finish(err);
	return record_command(&options);
}
