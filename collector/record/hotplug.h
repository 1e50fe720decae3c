// SPDX-License-Identifier: GPL-3.0-or-later
/* Detects CPUs that go offline or come online during a recording. */
#pragma once

#include "collector/events/event.h"
#include "collector/sources/source.h"

/*
 * Hands the source each CPU that has come online since `known`, adds a note for each change, and
 * updates `known`. `sys` is as for cpus_online().
 */
MUST_CHECK struct error *hotplug_check(const char *sys, cpu_vector *known, struct source *source);
