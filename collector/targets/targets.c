// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/targets.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "libbase/text.h"

struct error *targets_parse_ids(pid_vector *ids, const char *option, const char *text)
{
	/* Blanks too, for "$(pidof server)" and "$(pgrep server)". */
	static const char separators[] = ", \t\r\n";
	const char *at = text + strspn(text, separators);

	do {
		uint64_t id;
		if (!text_scan_u64(&at, 10, &id) || !id || id > INT32_MAX ||
		    !strchr(separators, *at))
			return error_usage("%s takes a list of ids, such as 812,813, not '%s'",
					   option, text);
		TRY(vector_push(ids, (uint32_t)id));
		at += strspn(at, separators);
	} while (*at);
	return NULL;
}

void targets_deinit(struct targets *targets)
{
	vector_deinit(&targets->pids);
	vector_deinit(&targets->comms);
}

struct error *targets_check_ids(const pid_vector *ids, const char *kind)
{
	FOR_EACH(id, ids) {
		struct procfs_status status;
		if (!procfs_read_status(*id, &status))
			return error_hint(error_new("there is no %s %u", kind, *id),
					  "'ps -eL' lists those that run");
		if (status.pid == (uint32_t)getpid())
			return error_usage("the collector cannot attach to itself");
	}
	return NULL;
}

struct error *targets_cpus(const struct targets *targets, cpu_vector *cpus)
{
	if (!targets->cpu_list)
		return cpus_online(NULL, cpus);

	AUTO_VECTOR cpu_vector online = { 0 };
	TRY(cpus_online(NULL, &online));
	TRY(error_context(cpus_parse(targets->cpu_list, cpus), "--cpu-list"));
	FOR_EACH(cpu, cpus) {
		if (!cpus_contain(&online, *cpu))
			return error_hint(error_usage("CPU %d is not online", *cpu),
					  "/sys/devices/system/cpu/online lists those that are");
	}
	return cpus->count ? NULL : error_usage("--cpu-list names no CPU");
}

uint64_t targets_raise_descriptor_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return UINT64_MAX;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_max;
}
