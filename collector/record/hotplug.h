// SPDX-License-Identifier: GPL-3.0-or-later
/* Notices CPUs that come or go. Events are opened once, and the kernel ends them with their CPU. */
#pragma once

#include "collector/events/event.h"
#include "collector/pipeline/pipeline.h"

/* Notes how the online CPUs differ from `known`, and updates it. `sys` is as for cpus_online(). */
MUST_CHECK struct error *hotplug_check(const char *sys, cpu_vector *known,
				       struct pipeline *pipeline);
