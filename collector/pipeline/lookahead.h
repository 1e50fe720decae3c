// SPDX-License-Identifier: GPL-3.0-or-later
/* What the records that are queued, but not yet processed, say about a process's near future. */
#pragma once

#include "collector/pipeline/ordered_events.h"
#include "libbase/range_map.h"

/* Whether the process calls exec at or after `time`. */
bool lookahead_finds_exec(const struct ordered_events *queue, uint32_t pid, uint64_t time);

/* Whether it replaces any of `range` after `time`, by a mapping or an exec. */
bool lookahead_finds_remap(const struct ordered_events *queue, uint32_t pid, uint64_t time,
			   struct range range);
