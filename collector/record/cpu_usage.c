// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/cpu_usage.h"

#include <string.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "libbase/file.h"
#include "libbase/text.h"

#define MAX_STAT_BYTES (16 * MIB)

struct cpu_usage cpu_usage_parse(const char *text, const cpu_vector *cpus)
{
	/*
	 * The columns are user, nice, system, idle, iowait, irq, softirq and steal. The time of
	 * guests is included in the first two.
	 */
	static const bool is_busy[] = { true, true, true, false, false, true, true, false };
	static const char label[] = "\ncpu";
	const uint64_t tick = 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
	struct cpu_usage usage = { 0 };

	while ((text = strstr(text, label))) {
		uint64_t number;
		text += strlen(label);
		if (!text_scan_u64(&text, 10, &number) || !cpus_contain(cpus, (int)number))
			continue;
		for (size_t i = 0; i < ARRAY_COUNT(is_busy); i++) {
			text += strspn(text, " ");
			if (text_scan_u64(&text, 10, &number))
				*(is_busy[i] ? &usage.busy : &usage.other) += number * tick;
		}
	}
	return usage;
}

struct error *cpu_usage_read(const cpu_vector *cpus, struct cpu_usage *usage)
{
	AUTO_BUFFER struct buffer text = { 0 };

	TRY(error_ignore_unless_oom(file_read_whole("/proc/stat", MAX_STAT_BYTES, &text)));
	*usage = cpu_usage_parse(buffer_text(&text), cpus);
	return buffer_check(&text);
}
