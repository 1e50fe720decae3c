// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/cpus.h"

#include <stdio.h>
#include <string.h>

#include "collector/events/sysfs.h"
#include "libbase/text.h"

enum {
	MAX_CPUS = 1 << 16,
	TYPICAL_KHZ = 3000000,
};

static bool scan_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!text_scan_u64(text, 10, first))
		return false;
	*last = *first;
	if (**text == '-') {
		++*text;
		if (!text_scan_u64(text, 10, last))
			return false;
	}
	return *first <= *last && *last < MAX_CPUS;
}

struct error *cpus_parse(const char *text, cpu_vector *cpus)
{
	uint8_t members[MAX_CPUS / NBBY] = { 0 };
	uint64_t end = 0;

	for (const char *at = text; *at;) {
		uint64_t first;
		uint64_t last;
		if ((at != text && *at++ != ',') || !scan_range(&at, &first, &last))
			return error_usage("'%s' is not a list of CPUs, such as 0,2-3", text);
		for (uint64_t cpu = first; cpu <= last; cpu++)
			members[cpu / NBBY] |= (uint8_t)(1U << cpu % NBBY);
		end = MAX(end, last + 1);
	}

	cpus->count = 0;
	for (uint64_t cpu = 0; cpu < end; cpu++) {
		if (isset(members, cpu))
			TRY(vector_push(cpus, (int)cpu));
	}
	return NULL;
}

struct error *cpus_read(const char *path, cpu_vector *cpus)
{
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(file_read_whole(path, MIB, &content));
	char *text = buffer_text(&content);
	TRY(buffer_check(&content));
	text[strcspn(text, "\n")] = '\0';
	return error_context(cpus_parse(text, cpus), "%s", path);
}

struct error *cpus_online(const char *sys, cpu_vector *cpus)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/devices/system/cpu/online", sys ? sys : "/sys");
	TRY(error_hint(cpus_read(path, cpus),
		       "hotbin needs sysfs: 'sudo mount -t sysfs sysfs /sys'"));
	return cpus->count ? NULL : error_new("%s names no CPU", path);
}

struct error *cpus_present(cpu_vector *cpus)
{
	return error_ignore_unless_oom(cpus_read("/sys/devices/system/cpu/present", cpus));
}

const struct event_encoding *cpus_encoding_for(const struct event *event, int cpu)
{
	FOR_EACH(encoding, &event->encodings) {
		if (cpus_contain(&encoding->cpus, cpu))
			return encoding;
	}
	return NULL;
}

void cpus_intersect(cpu_vector *cpus, const cpu_vector *others)
{
	size_t kept = 0;
	size_t at = 0;
	FOR_EACH(cpu, cpus) {
		while (at < others->count && others->items[at] < *cpu)
			at++;
		if (at < others->count && others->items[at] == *cpu)
			cpus->items[kept++] = *cpu;
	}
	cpus->count = kept;
}

struct cpu_model cpus_model(void)
{
	struct cpu_model model = { 0 };
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	if (!cpuinfo)
		return model;

	for (char line[256]; fgets(line, sizeof(line), cpuinfo) && *line != '\n';) {
		char *value = strstr(line, ": ");
		if (!value)
			continue;
		value += strlen(": ");
		value[strcspn(value, "\n")] = '\0';

		double mhz;
		if (text_starts_with(line, "model name"))
			snprintf(model.name, sizeof(model.name), "%s", value);
		else if (text_starts_with(line, "cpu MHz") && text_to_double(value, &mhz))
			model.khz = (uint32_t)MIN(mhz * 1000, UINT32_MAX);
	}
	fclose(cpuinfo);
	return model;
}

uint64_t cpus_khz(void)
{
	uint64_t khz;
	if (sysfs_read_number("/sys/devices/system/cpu/cpu0/cpufreq", "cpuinfo_max_freq", &khz) &&
	    khz)
		return khz;

	/* Virtual machines have no cpufreq. */
	khz = cpus_model().khz;
	return khz ? khz : TYPICAL_KHZ;
}

bool cpus_contain(const cpu_vector *cpus, int cpu)
{
	FOR_EACH(member, cpus) {
		if (*member >= cpu)
			return *member == cpu;
	}
	return false;
}

static void put_list(struct buffer *out, const cpu_vector *cpus)
{
	for (size_t first = 0, last = 0; first < cpus->count; first = ++last) {
		while (last + 1 < cpus->count && cpus->items[last + 1] == cpus->items[last] + 1)
			last++;
		buffer_printf(out, "%s%d", first ? "," : "", cpus->items[first]);
		if (last > first)
			buffer_printf(out, "-%d", cpus->items[last]);
	}
}

struct error *cpus_note_partial_event(const struct event *event, const cpu_vector *cpus,
				      struct buffer *note)
{
	AUTO_VECTOR cpu_vector covered = { 0 };
	FOR_EACH(cpu, cpus) {
		if (cpus_encoding_for(event, *cpu))
			TRY(vector_push(&covered, *cpu));
	}
	if (!covered.count)
		return error_usage("no CPU of --cpu-list can count %s", event->name);
	if (covered.count == cpus->count || event->is_cpu_wide)
		return NULL;

	buffer_printf(note, "%s exists only on CPU%s ", event->name, covered.count > 1 ? "s" : "");
	put_list(note, &covered);
	buffer_put_text(note, ", so what runs on the others is not seen");
	return buffer_check(note);
}
