// SPDX-License-Identifier: GPL-3.0-or-later
/* Points a sampler at what is already running, and tells the pipeline what state that is in. */
#pragma once

#include "collector/live/sampler.h"
#include "collector/live/targets.h"
#include "collector/pipeline/pipeline.h"

/*
 * Opens events that take no samples yet, but do report mappings and tasks, and then reads /proc.
 * Whatever changes in between is thus replayed before the first sample.
 */
MUST_CHECK struct error *attach(const struct targets *targets, struct sampler *sampler,
				struct pipeline *pipeline);
