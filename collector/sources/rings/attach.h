// SPDX-License-Identifier: GPL-3.0-or-later
/* Points a sampler at what is already running, and tells the pipeline what state that is in. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/rings/sampler.h"
#include "collector/targets/targets.h"

/*
 * Opens events that report mappings and tasks, and then reads /proc. Whatever changes in between is
 * thus replayed before any later sample. The system's events take no samples yet. Those of --pid do
 * if `samples_at_once`, because a thread that is being born can miss a switch; the caller must drop
 * the samples from before the return, which /proc may not describe.
 */
MUST_CHECK struct error *attach(const struct targets *targets, struct sampler *sampler,
				struct pipeline *pipeline, bool samples_at_once);
