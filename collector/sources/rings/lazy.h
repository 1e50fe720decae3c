// SPDX-License-Identifier: GPL-3.0-or-later
/* Converts a recording's raw records at its end, so as to leave the machine to the targets. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/raw.h"

/* Feeds the pipeline all records of the finished file but the made-up ones, whose facts it has. */
MUST_CHECK struct error *lazy_convert(const struct raw_file *raw, const struct decoder *decoder,
				      struct pipeline *pipeline);
