// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Attaches a sampler to running tasks, and then reads their mappings from /proc into the pipeline.
 * With the events opened first, each mapping is in /proc or in a record, so none is missed.
 */
#pragma once

#include "collector/sources/rings/sampler.h"

/*
 * Attaches to the targets' pids, with their threads and descendants. Sets *has_duplicates if a
 * thread may have both an event of its own and an inherited one.
 */
MUST_CHECK struct error *attach_to_processes(const struct targets *targets, struct sampler *sampler,
					     struct pipeline *pipeline, bool starts_enabled,
					     bool *has_duplicates);

/* Attaches to the whole system, or to the targets' cgroup. Sampling starts disabled. */
MUST_CHECK struct error *attach_to_system(const struct targets *targets, struct sampler *sampler,
					  struct pipeline *pipeline);

/* Extends attach_to_system() to a CPU that has come online. */
MUST_CHECK struct error *attach_to_cpu(const struct targets *targets, struct sampler *sampler,
				       int cpu);
