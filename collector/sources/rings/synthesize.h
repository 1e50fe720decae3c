// SPDX-License-Identifier: GPL-3.0-or-later
/* Makes up, as perf does, the records of what was there before a recording began. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/raw.h"

/* Adds the kernel with its modules, and each process that the pipeline knows. */
MUST_CHECK struct error *raw_synthesize(struct raw_file *raw, const struct pipeline *pipeline);
