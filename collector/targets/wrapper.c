// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/wrapper.h"

#include <poll.h>

#include "collector/targets/signals.h"
#include "libbase/command.h"
#include "libbase/file.h"
#include "libbase/message.h"

bool wrapper_take_signal(struct child *child, const struct signalfd_siginfo *signal)
{
	if (!child)
		return signal->ssi_signo != SIGCHLD;
	if (signal->ssi_signo == SIGCHLD)
		return child_reap(child);
	child_forward(child, (int)signal->ssi_signo, signal->ssi_code);
	return !child->pid;
}

int wrapper_fail(struct error *err, bool has_command)
{
	int status = (int)command_finish(err);
	return has_command && status == STATUS_FAILURE ? STATUS_WRAPPER_FAILED : status;
}

static void await_command(struct child *child, int signals, int own_signal)
{
	while (child->pid) {
		poll(&(struct pollfd){ .fd = signals, .events = POLLIN }, 1, -1);
		for (struct signalfd_siginfo signal; signals_next(signals, &signal);) {
			if ((int)signal.ssi_signo != own_signal)
				wrapper_take_signal(child, &signal);
		}
	}
}

static int measure_command(const struct measurement *measurement, void *context,
			   const char *const *argv)
{
	CLEANUP(child_deinit) struct child child = CHILD_NONE;
	AUTO_CLOSE int signals = -1;

	child.environment = measurement->environment;
	struct error *err = child_fork(&child, argv);
	if (!err)
		err = signals_take_over(&signals);
	if (!err)
		err = measurement->prepare(context, child.pid);
	if (err) {
		measurement->close(context);
		return wrapper_fail(err, true);
	}

	err = child_release(&child);
	if (err) {
		measurement->close(context);
		message_error(err);
		return child.status;
	}

	err = measurement->run(context, &child, signals);
	bool has_failed = err;
	message_error(err);

	/* The command keeps running after an error of ours, and after --duration has expired. */
	measurement->close(context);
	if (child.pid)
		message("%s " COMMAND_RUNS_ON, measurement->activity);
	await_command(&child, signals, measurement->own_signal);
	return has_failed ? STATUS_WRAPPER_FAILED : child.status;
}

int wrapper_measure(const struct measurement *measurement, void *context, const char *const *argv)
{
	if (argv[0])
		return measure_command(measurement, context, argv);

	AUTO_CLOSE int signals = -1;
	struct error *err = signals_take_over(&signals);
	if (!err)
		err = measurement->prepare(context, 0);
	if (!err)
		err = measurement->run(context, NULL, signals);
	measurement->close(context);
	return (int)command_finish(err);
}
