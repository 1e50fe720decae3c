// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Detects CPU hotplug. Events are opened only at the start, and stop when their CPU goes offline.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/pipeline/pipeline.h"

/*
 * Adds a note for each CPU that went online or offline since `known`, and updates `known`. `sys` is
 * as for cpus_online().
 */
MUST_CHECK struct error *hotplug_check(const char *sys, cpu_vector *known,
				       struct pipeline *pipeline);
