// SPDX-License-Identifier: GPL-3.0-or-later
/* The one line on a terminal that shows a recording's progress. */
#pragma once

#include "collector/record/recorder.h"

/* Starts as all zeroes. */
struct status_line {
	bool is_shown;
	uint64_t updated_at;
};

/* Redraws it now and then, unless stderr is no terminal or the collector is in the background. */
void status_line_update(struct status_line *line, const struct recorder *recorder);

void status_line_erase(struct status_line *line);
