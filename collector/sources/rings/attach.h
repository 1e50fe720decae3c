// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Opens a sampler's events for what is running already, and then tells the pipeline what /proc
 * shows of it. In that order, no mapping can fall between the two.
 */
#pragma once

#include "collector/sources/rings/sampler.h"

/*
 * For the targets' pids, with their threads and descendants. Sets *has_duplicates if a thread may
 * have both an event of its own and an inherited one.
 */
MUST_CHECK struct error *attach_to_processes(const struct targets *targets, struct sampler *sampler,
					     struct pipeline *pipeline, bool samples_at_once,
					     bool *has_duplicates);

/* For the whole system, or the targets' cgroup. Sampling starts disabled. */
MUST_CHECK struct error *attach_to_system(const struct targets *targets, struct sampler *sampler,
					  struct pipeline *pipeline);
