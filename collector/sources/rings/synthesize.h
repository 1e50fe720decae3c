// SPDX-License-Identifier: GPL-3.0-or-later
/* Synthesizes MMAP2 and COMM records, as perf does, for what existed before the recording. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/raw.h"

/* Adds the kernel with its modules, and each process that the pipeline knows. */
MUST_CHECK struct error *raw_synthesize(struct raw_file *raw, const struct pipeline *pipeline);
