// SPDX-License-Identifier: GPL-3.0-or-later
/* Learns the layout of a text of `perf script` from its first lines, before any of them is used. */
#pragma once

#include "collector/sources/import/input.h"
#include "collector/sources/script/script_layout.h"

/* Does not advance the input. Read errors are ignored here, and reported by the main pass. */
MUST_CHECK struct error *script_survey(struct script_layout *layout, struct input *input);
