// SPDX-License-Identifier: GPL-3.0-or-later
/* --lazy-conversion: processes the raw file at the end, so as not to disturb the targets. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/raw.h"

/*
 * Feeds the pipeline the records of the finished raw file. Synthesized records, which have the time
 * 0, are skipped, because the pipeline has read the same from /proc.
 */
MUST_CHECK struct error *lazy_convert(const struct raw_file *raw, const struct decoder *decoder,
				      struct pipeline *pipeline);
