// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/summary.h"

#include <inttypes.h>
#include <time.h>

#include "libbase/clock.h"
#include "libbase/message.h"
#include "libbase/text.h"
#include "libsession/directory.h"

static void put_unless_zero(struct buffer *line, uint64_t count, const char *what)
{
	if (count)
		buffer_printf(line, ", %" PRIu64 " %s", count, what);
}

static void print_counts(const struct pipeline_totals *all, const char *directory)
{
	const struct profile_totals *totals = &all->counts;
	uint64_t bytes = all->bytes;
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "%" PRIu64 " sample%s, %" PRIu64 " lost", totals->samples,
		      totals->samples == 1 ? "" : "s", all->stats[STAT_LOST]);
	put_unless_zero(&line, all->stats[STAT_MISSED], "missed by the kernel's timer");
	put_unless_zero(&line, all->stats[STAT_IDLE], "idle");
	put_unless_zero(&line, all->stats[STAT_FILTERED], "filtered out");
	put_unless_zero(&line, all->stats[STAT_AMBIGUOUS], "with ambiguous names");
	put_unless_zero(&line, totals->unmapped, "unmapped");
	put_unless_zero(&line, totals->truncated_stacks, "with truncated stacks");
	put_unless_zero(&line, all->stats[STAT_NOT_INTERPRETED], "without interpreted frames");
	put_unless_zero(&line, totals->no_stack, "with no stack");
	put_unless_zero(&line, all->stats[STAT_LOST_RECORDS], "mapping or task records lost");
	put_unless_zero(&line, all->stats[STAT_THROTTLED], "times throttled");
	message("%s; wrote %.1f %s to %s/%s", buffer_text(&line),
		(double)bytes / (double)(bytes < MIB ? KIB : MIB), bytes < MIB ? "KiB" : "MiB",
		directory, all->files > 1 ? "" : SESSION_CURRENT);
}

static void print_states(const struct profile_totals *totals, uint64_t interval)
{
	double seconds = (double)interval / SECOND;

	message("threads spent %.3f s running, %.3f s preempted and %.3f s blocked",
		(double)totals->by_state[STATE_RUNNING] * seconds,
		(double)totals->by_state[STATE_PREEMPTED] * seconds,
		(double)totals->by_state[STATE_BLOCKED] * seconds);
}

/* The options of the report that suits the recording best. */
static void put_view(struct buffer *line, const struct pipeline *pipeline)
{
	const struct pipeline_totals *all = pipeline_get_totals(pipeline);
	const struct run_metadata *metadata = pipeline_get_options(pipeline)->metadata;
	bool has_stacks = all->counts.stacks != 0;

	/* With no option, wall-clock time is reported by thread, with advice on how to go on. */
	if (run_metadata_wall_interval(metadata))
		return;

	if (metadata->run.flags & RUN_SYSTEM_WIDE) {
		buffer_put_text(line, has_stacks ? " --tree --by application -t 1"
						 : " --by application,symbol");
	} else if (all->interpreted > all->counts.samples / 2) {
		buffer_put_text(line, " --by function --show-frames ");
		text_shell_quote(line, all->interpreted_pattern);
	} else {
		buffer_put_text(line, has_stacks ? " --tree" : " -l");
	}
}

/* After a rotation, `current` holds only the end of the recording. */
static void put_time_range(struct buffer *line, const struct pipeline_totals *all)
{
	time_t started = (time_t)(all->started / SECOND);
	struct tm fields;
	char text[sizeof("2026-12-25T14:05:00Z")];

	if (all->files > 1 && gmtime_r(&started, &fields) &&
	    strftime(text, sizeof(text), "%FT%TZ", &fields))
		buffer_printf(line, " --since=%s", text);
}

static void print_next_step(const struct pipeline *pipeline, const char *directory)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_put_text(&line, "hotbin report");
	put_view(&line, pipeline);
	put_time_range(&line, pipeline_get_totals(pipeline));
	if (strcmp(directory, SESSION_DEFAULT_DIRECTORY) != 0) {
		buffer_put_text(&line, " --session-dir=");
		text_shell_quote(&line, directory);
	}
	message("next: %s", buffer_text(&line));
}

static void explain_no_samples(const struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline_get_options(pipeline);
	const uint64_t *stats = pipeline_get_totals(pipeline)->stats;
	const char *more_often = options->metadata->events.items->event.frequency
					 ? "sample more often with -F"
					 : "shorten the period in -e";

	if (stats[STAT_FILTERED])
		message("no sample fell in %s; record without --filter to see the names that occur",
			options->filter->saw_image ? "that function" : "that image");
	else if (stats[STAT_LOST])
		message("every sample was lost");
	else if (stats[STAT_IDLE])
		message("the CPUs were idle throughout; record while there is work");
	else if (!stats[STAT_DURATION])
		message("sampling never started, because the recording ended during --delay");
	else
		message("the target ran for less than one sampling period while it was sampled; "
			"give it more work, or %s",
			more_often);
}

void summary_print(const struct pipeline *pipeline, const char *directory)
{
	const struct pipeline_totals *all = pipeline_get_totals(pipeline);
	uint64_t interval = run_metadata_wall_interval(pipeline_get_options(pipeline)->metadata);

	FOR_EACH(note, &all->notes.strings)
		message("%s", note->text);
	FOR_EACH(failure, &all->parser_failures.strings)
		message("%s", failure->text);
	print_counts(all, directory);
	if (!all->counts.samples) {
		if (pipeline_get_options(pipeline)->is_live)
			explain_no_samples(pipeline);
		return;
	}
	if (interval)
		print_states(&all->counts, interval);
	print_next_step(pipeline, directory);
}
