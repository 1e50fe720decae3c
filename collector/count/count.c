// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin count`: opens the counters, and prints them at each interval and at the end. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collector/commands.h"
#include "collector/count/attach.h"
#include "collector/count/layout.h"
#include "collector/events/adapt.h"
#include "collector/events/open_error.h"
#include "collector/events/parse.h"
#include "collector/targets/result_file.h"
#include "collector/targets/signals.h"
#include "collector/targets/wrapper.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

struct counting {
	const struct count_options *options;
	struct event_list events;
	struct counters counters;
	struct watch watch;
	struct result_file output;
	uint64_t last_read; /* at first, when the counters were started */
};

static struct error *output_error(const struct count_options *options)
{
	return error_errno(errno, "cannot write the counts to %s",
			   options->output ? options->output : "standard output");
}

/* exclude_user and exclude_kernel filter only a clock event's samples, and not its count. */
static void ignore_modes_of_clocks(struct event_list *events)
{
	FOR_EACH(event, &events->events) {
		const struct perf_event_attr *attr = &event->encodings.items->attr;
		if (!event_attr_is_clock(attr))
			continue;
		if (attr->exclude_user || (attr->exclude_kernel && !event->kernel_refused))
			message("%s counts both user and kernel time: the kernel cannot count a "
				"clock in one mode alone",
				event->name);
		event->kernel_refused = false;
	}
}

static struct error *explain_events(struct event_list *events)
{
	if (events->fell_back)
		message("this machine cannot count cycles (no PMU), so cpu-clock is counted");
	ignore_modes_of_clocks(events);

	AUTO_BUFFER struct buffer note = { 0 };
	TRY(note_hidden_kernel_mode(events, "events that occur in the kernel are not counted",
				    &note));
	if (note.bytes.count)
		message("%s", buffer_text(&note));
	return NULL;
}

static struct error *prepare(void *context, int pid)
{
	struct counting *counting = context;
	const struct count_options *options = counting->options;
	struct event_request request = {
		.specs = options->events.items,
		.spec_count = options->events.count,
		.counting = true,
	};

	TRY(event_list_parse(&counting->events, &request));
	TRY(event_list_adapt(&counting->events));
	TRY(counters_init(&counting->counters, &counting->events));
	TRY(count_attach(options, pid, &counting->counters, &counting->watch));
	TRY(explain_events(&counting->events));
	counting->last_read = clock_now(CLOCK_MONOTONIC);
	return counters_start(&counting->counters);
}

static struct error *print_counts(struct counting *counting)
{
	const struct count_options *options = counting->options;
	AUTO_VECTOR count_row_vector rows = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };

	TRY(counters_read(&counting->counters, options->per_cpu || options->per_thread, &rows));
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	struct count_table table = {
		.rows = rows,
		.elapsed = now - counting->last_read,
		.ended = clock_now(CLOCK_REALTIME),
	};
	counting->last_read = now;

	layout_put(&text, &table, options);
	TRY(buffer_check(&text));
	return file_write_all(counting->output.fd, text.bytes.items, text.bytes.count)
		       ? NULL
		       : output_error(options);
}

/* Waits until `deadline`, unless counting comes to its end first. */
static struct error *wait_until(struct watch *watch, struct child *child, int signals,
				uint64_t deadline, bool *is_over)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	do {
		TRY(watch_wait(watch, signals, deadline - MIN(now, deadline)));
		*is_over |= watch_is_over(watch);
		for (struct signalfd_siginfo signal; signals_next(signals, &signal);)
			*is_over |= wrapper_take_signal(child, &signal);
		now = clock_now(CLOCK_MONOTONIC);
	} while (!*is_over && now < deadline);
	return NULL;
}

static struct error *run(void *context, struct child *child, int signals)
{
	struct counting *counting = context;
	const struct count_options *options = counting->options;
	uint64_t start = counting->last_read;
	uint64_t stop = options->duration ? start + options->duration : NEVER;
	uint64_t interval = options->interval;

	if (options->output)
		TRY(result_file_start(&counting->output));
	if (options->verbose)
		message("counting with %zu counters", counting->counters.open.count);

	bool is_over = false;
	for (uint64_t printed = 1; !is_over; printed++) {
		uint64_t next = interval
					? start + roundup(counting->last_read - start + 1, interval)
					: NEVER;
		TRY(wait_until(&counting->watch, child, signals, MIN(next, stop), &is_over));
		TRY(print_counts(counting));
		is_over |= counting->last_read >= stop || printed == options->max_intervals;
	}
	return result_file_restore(&counting->output);
}

static void finish(void *context)
{
	struct counting *counting = context;

	watch_deinit(&counting->watch);
	counters_deinit(&counting->counters);
	event_list_deinit(&counting->events);
	result_file_close(&counting->output);
}

static struct error *open_output(struct counting *counting)
{
	if (counting->options->output)
		return result_file_open(&counting->output, counting->options->output);
	counting->output.fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return counting->output.fd < 0 ? output_error(counting->options) : NULL;
}

int count_main(int argc, const char **argv)
{
	static const struct measurement measurement = {
		.activity = "counting",
		.prepare = prepare,
		.run = run,
		.close = finish,
	};
	CLEANUP(count_options_deinit) struct count_options options;

	struct error *err = count_options_parse(&options, argc, argv);
	if (err || options.line.help_shown)
		return (int)command_finish(err);

	/* Before the fork, after which stdout is the command's alone. */
	struct counting counting = { .options = &options, .output = RESULT_FILE_CLOSED };
	err = open_output(&counting);
	if (err) {
		finish(&counting);
		return wrapper_fail(err, options.line.operand_count);
	}
	return wrapper_measure(&measurement, &counting, options.line.operands);
}
