// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/summary.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "libsession/directory.h"

static void put_unless_zero(struct buffer *line, uint64_t count, const char *what)
{
	if (count)
		buffer_printf(line, ", %" PRIu64 " %s", count, what);
}

static void print_counts(const struct pipeline *pipeline, const char *directory)
{
	const struct profile_totals *totals = &pipeline->totals;
	uint64_t bytes = pipeline->earlier_bytes + pipeline->writer.bytes_written;
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_printf(&line, "%" PRIu64 " sample%s, %" PRIu64 " lost", totals->samples,
		      totals->samples == 1 ? "" : "s", pipeline->stats[STAT_LOST]);
	put_unless_zero(&line, pipeline->stats[STAT_MISSED], "missed by the kernel's timer");
	put_unless_zero(&line, pipeline->stats[STAT_IDLE], "idle");
	put_unless_zero(&line, pipeline->stats[STAT_FILTERED], "filtered out");
	put_unless_zero(&line, pipeline->stats[STAT_AMBIGUOUS], "with ambiguous names");
	put_unless_zero(&line, totals->unmapped, "unmapped");
	put_unless_zero(&line, totals->truncated_stacks, "with truncated stacks");
	put_unless_zero(&line, pipeline->stats[STAT_LOST_RECORDS], "mapping or task records lost");
	put_unless_zero(&line, pipeline->stats[STAT_THROTTLED], "times throttled");
	message("%s; wrote %.1f %s to %s/%s", buffer_text(&line),
		(double)bytes / (double)(bytes < MIB ? KIB : MIB), bytes < MIB ? "KiB" : "MiB",
		directory, pipeline->earlier_bytes ? "" : SESSION_CURRENT);
}

static void print_next_step(const char *directory, bool has_stacks)
{
	AUTO_BUFFER struct buffer line = { 0 };

	buffer_put_text(&line, has_stacks ? "hotbin report --tree" : "hotbin report -l");
	if (strcmp(directory, SESSION_DEFAULT_DIRECTORY) != 0) {
		buffer_put_text(&line, " --session-dir=");
		text_shell_quote(&line, directory);
	}
	message("next: %s", buffer_text(&line));
}

static void explain_no_samples(const struct pipeline *pipeline)
{
	const uint64_t *stats = pipeline->stats;
	const char *more_often = pipeline->options.metadata->events.items->event.frequency
					 ? "sample more often with -F"
					 : "shorten the period in -e";

	if (stats[STAT_FILTERED])
		message("no sample fell in %s; record without --filter to see the names that occur",
			pipeline->options.filter->saw_image ? "that function" : "that image");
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
	FOR_EACH(note, &pipeline->notes.strings)
		message("%s", note->text);
	print_counts(pipeline, directory);
	if (pipeline->totals.samples)
		print_next_step(directory, pipeline->totals.stacks);
	else if (pipeline->options.is_live)
		explain_no_samples(pipeline);
}
