// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/hotplug.h"

#include <stdio.h>

#include "collector/events/cpus.h"

static struct error *note_change(struct source *source, int cpu, const char *change,
				 bool is_sampled)
{
	char note[128];
	snprintf(note, sizeof(note),
		 "CPU %d %s during the recording, and was %ssampled from then on", cpu, change,
		 is_sampled ? "" : "not ");
	return pipeline_add_note(source->pipeline, note);
}

struct error *hotplug_check(const char *sys, cpu_vector *known, struct source *source)
{
	AUTO_VECTOR cpu_vector online = { 0 };
	struct error *err = cpus_online(sys, &online);
	if (err)
		return error_ignore_unless_oom(err);

	FOR_EACH(cpu, known) {
		if (!cpus_contain(&online, *cpu))
			TRY(note_change(source, *cpu, "went offline", false));
	}
	FOR_EACH(cpu, &online) {
		if (cpus_contain(known, *cpu))
			continue;
		bool is_sampled;
		TRY(source->type->add_cpu(source, *cpu, &is_sampled));
		TRY(note_change(source, *cpu, "came online", is_sampled));
	}
	cpu_vector old = *known;
	*known = online;
	online = old;
	return NULL;
}
