// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/control.h"

#include <poll.h>

#include "collector/record/status.h"
#include "collector/targets/signals.h"
#include "collector/targets/wrapper.h"
#include "libbase/clock.h"
#include "libbase/message.h"

struct control {
	struct recorder *recorder;
	struct child *child;
	struct status_line status;
	bool is_over;

	uint64_t start_at;
	uint64_t stop_at;
	uint64_t rotate_at;
};

static struct error *take_signal(struct control *control, const struct signalfd_siginfo *signal)
{
	if (signal->ssi_signo == SIGUSR1) {
		control->start_at = NEVER;
		TRY(recorder_set_sampling(control->recorder, !control->recorder->is_sampling));
		status_line_erase(&control->status);
		message(control->recorder->is_sampling ? "resumed" : "paused; SIGUSR1 resumes");
	} else {
		control->is_over |= wrapper_take_signal(control->child, signal);
	}
	return NULL;
}

static struct error *run_timers(struct control *control)
{
	uint64_t interval = control->recorder->options->rotate;
	uint64_t now = clock_now(CLOCK_MONOTONIC);

	if (now >= control->start_at) {
		control->start_at = NEVER;
		TRY(recorder_set_sampling(control->recorder, true));
	}
	control->is_over |= now >= control->stop_at;
	if (control->is_over || now < control->rotate_at)
		return NULL;
	control->rotate_at += ((now - control->rotate_at) / interval + 1) * interval;
	return recorder_rotate(control->recorder);
}

static int milliseconds_to_wait(const struct control *control)
{
	uint64_t next = MIN(MIN(control->start_at, control->stop_at), control->rotate_at);
	uint64_t left = next - MIN(next, clock_now(CLOCK_MONOTONIC));
	uint64_t max = pipeline_expects_runtimes(control->recorder->source->pipeline) ? MILLISECOND
										      : SECOND;
	return (int)howmany(MIN(left, max), MILLISECOND);
}

static struct error *run(struct control *control, int signals)
{
	struct recorder *recorder = control->recorder;
	struct pollfd watched[] = {
		{ .fd = signals, .events = POLLIN },
		{ .fd = recorder_fd(recorder), .events = POLLIN },
	};

	/* Show no status line while a wrapped command may be using the terminal. */
	bool shows_status = !control->child || recorder->options->targets.is_system_wide;

	while (!control->is_over) {
		poll(watched, ARRAY_COUNT(watched), milliseconds_to_wait(control));
		for (struct signalfd_siginfo signal;
		     watched[0].revents && signals_next(signals, &signal);)
			TRY(take_signal(control, &signal));
		TRY(recorder_poll(recorder));
		control->is_over |= recorder->source->is_exhausted;
		TRY(run_timers(control));
		if (shows_status)
			status_line_update(&control->status, recorder);
	}
	return NULL;
}

struct error *control_record(struct recorder *recorder, struct child *child, int signals)
{
	const struct record_options *options = recorder->options;
	uint64_t start = recorder->began + options->delay;
	struct control control = {
		.recorder = recorder,
		.child = child,
		.start_at = options->delay ? start : NEVER,
		.stop_at = options->duration ? start + options->duration : NEVER,
		.rotate_at = options->rotate ? start + options->rotate : NEVER,
	};

	struct error *err = run(&control, signals);
	status_line_erase(&control.status);
	return err;
}
