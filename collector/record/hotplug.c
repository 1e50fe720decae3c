// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/hotplug.h"

#include <stdio.h>

#include "collector/events/cpus.h"

static struct error *note_difference(const cpu_vector *cpus, const cpu_vector *others,
				     const char *change, struct pipeline *pipeline)
{
	FOR_EACH(cpu, cpus) {
		if (cpus_contain(others, *cpu))
			continue;
		char note[128];
		snprintf(note, sizeof(note),
			 "CPU %d %s during the recording, and was not sampled from then on", *cpu,
			 change);
		TRY(pipeline_add_note(pipeline, note));
	}
	return NULL;
}

struct error *hotplug_check(const char *sys, cpu_vector *known, struct pipeline *pipeline)
{
	AUTO_VECTOR cpu_vector online = { 0 };
	struct error *err = cpus_online(sys, &online);
	if (err)
		return error_ignore_unless_oom(err);

	TRY(note_difference(known, &online, "went offline", pipeline));
	TRY(note_difference(&online, known, "came online", pipeline));
	cpu_vector old = *known;
	*known = online;
	online = old;
	return NULL;
}
