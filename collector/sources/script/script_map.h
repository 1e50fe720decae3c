// SPDX-License-Identifier: GPL-3.0-or-later
/* Parses the lines that `perf script --show-mmap-events` adds. */
#pragma once

#include "libmaps/mmap_event.h"

/* Takes what follows "PERF_RECORD_MMAP" or "PERF_RECORD_MMAP2". The path points into it. */
MUST_CHECK bool script_parse_map(const char *text, uint32_t *pid, uint32_t *tid,
				 struct mmap_event *map);
