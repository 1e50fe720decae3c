// SPDX-License-Identifier: GPL-3.0-or-later
/* Resolves the events that the kernel describes in sysfs. */
#pragma once

#include "collector/events/pmu.h"
#include "collector/events/spec.h"

/* As event_resolve(), for PMU/TERMS/. `pmus` are those that the spec's name stands for. */
MUST_CHECK struct error *event_resolve_terms(struct event *event, struct event_spec *spec,
					     const pmu_vector *pmus, const char *sys);

/* The same for a spec whose name is an alias of `pmus`. */
MUST_CHECK struct error *event_resolve_alias(struct event *event, struct event_spec *spec,
					     const pmu_vector *pmus, const char *sys);
