// SPDX-License-Identifier: GPL-3.0-or-later
/* Learns the layout of a text of `perf script` from its first lines, before any of them is used. */
#pragma once

#include "collector/sources/import/input.h"
#include "collector/sources/script/script_layout.h"

/* It consumes nothing. A line that cannot be read is left for the real reading to report. */
MUST_CHECK struct error *script_survey(struct script_layout *layout, struct input *input);
