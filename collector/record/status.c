// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"

#define REDRAW_INTERVAL (500 * MILLISECOND)

/* The line is erased with spaces, not an escape sequence, so that it works on any terminal. */
enum {
	WIDTH = 72
};

void status_line_update(struct status_line *line, const struct recorder *recorder)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (now < line->updated_at + REDRAW_INTERVAL)
		return;
	line->updated_at = now;

	/* This fails if stderr is not our controlling terminal, and the line is drawn then too. */
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	if (!isatty(STDERR_FILENO) || (foreground > 0 && foreground != getpgrp()))
		return;

	const struct pipeline_totals *totals = pipeline_get_totals(recorder->source->pipeline);
	uint64_t seconds = (now - recorder->began) / SECOND;
	char text[2 * WIDTH];
	snprintf(text, sizeof(text),
		 "hotbin: %s %" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ", %" PRIu64 " samples, %" PRIu64
		 " lost (Ctrl-C stops)",
		 recorder->is_sampling ? "recording" : "paused", seconds / 3600, seconds / 60 % 60,
		 seconds % 60, totals->counts.samples, totals->stats[STAT_LOST]);
	fprintf(stderr, "\r%-*.*s", WIDTH, WIDTH, text);
	line->is_shown = true;
}

void status_line_erase(struct status_line *line)
{
	if (line->is_shown)
		fprintf(stderr, "\r%*s\r", WIDTH + (int)strlen("^C"), "");
	line->is_shown = false;
}
