// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/host.h"

#include <stdio.h>
#include <string.h>

#include "libbase/text.h"

static void read_cpuinfo(struct host *host)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	if (!cpuinfo)
		return;

	/* The first CPU only: the kernel takes long over all of a large machine's. */
	for (char line[256]; fgets(line, sizeof(line), cpuinfo) && *line != '\n';) {
		char *value = strstr(line, ": ");
		if (!value)
			continue;
		value += strlen(": ");
		value[strcspn(value, "\n")] = '\0';

		double mhz;
		if (text_starts_with(line, "model name"))
			snprintf(host->cpu_model, sizeof(host->cpu_model), "%s", value);
		else if (text_starts_with(line, "cpu MHz") && text_to_double(value, &mhz))
			host->cpu_khz = (uint32_t)MIN(mhz * 1000, UINT32_MAX);
	}
	fclose(cpuinfo);
}

void host_describe(struct host *host)
{
	*host = (struct host){ 0 };
	uname(&host->names);
	read_cpuinfo(host);
}
