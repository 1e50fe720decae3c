// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/policy.h"

#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/events/pmu.h"
#include "libbase/file.h"
#include "libbase/text.h"

#define SETTING(name) "/proc/sys/kernel/perf_event_" name

static long read_setting(const char *path, long otherwise)
{
	char line[32];
	return file_read_line(path, line, sizeof(line)) && *line ? strtol(line, NULL, 10)
								 : otherwise;
}

uint64_t perf_max_sample_rate(void)
{
	long rate = read_setting(SETTING("max_sample_rate"), 100000);
	return (uint64_t)MAX(rate, 1);
}

uint32_t perf_max_stack(void)
{
	return (uint32_t)read_setting(SETTING("max_stack"), PERF_MAX_STACK_DEPTH);
}

static uint64_t status_field(const char *status, const char *key)
{
	const char *line = strstr(status, key);
	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

/*
 * Root in a container's user namespace has every capability, but perf_event_open() checks them
 * against the initial namespace.
 */
static bool in_initial_user_namespace(void)
{
	char map[64];
	return !file_read_line("/proc/self/uid_map", map, sizeof(map)) ||
	       text_ends_with(map, " 4294967295");
}

static bool has_core_pmu(void)
{
	CLEANUP(pmus_deinit) pmu_vector cores = { 0 };
	error_destroy(pmus_find(NULL, "cpu", &cores));
	return cores.count;
}

static bool is_ours(pid_t pid)
{
	char path[32];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return pid <= 0 || stat(path, &status) < 0 || status.st_uid == getuid();
}

struct perf_policy perf_policy_read(pid_t target)
{
	AUTO_BUFFER struct buffer status = { 0 };
	error_destroy(file_read_whole("/proc/self/status", MIB, &status));
	uint64_t capabilities =
		in_initial_user_namespace() ? status_field(buffer_text(&status), "\nCapEff:") : 0;
	bool has_perfmon = capabilities & UINT64_C(1) << CAP_PERFMON;
	bool has_sys_admin = capabilities & UINT64_C(1) << CAP_SYS_ADMIN;
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);

	return (struct perf_policy){
		.is_supported = access(SETTING("paranoid"), F_OK) == 0,
		.is_privileged = has_perfmon || has_sys_admin,
		.has_only_perfmon = has_perfmon && !has_sys_admin,
		.is_root = geteuid() == 0,
		.has_filter = status_field(buffer_text(&status), "\nSeccomp:") != 0,
		.has_core_pmu = has_core_pmu(),
		.target_is_ours = is_ours(target),
		.paranoid = (int)read_setting(SETTING("paranoid"), PARANOID_USER_MODE),
		.max_sample_rate = perf_max_sample_rate(),
		.open_files = files.rlim_cur,
	};
}

bool perf_allows_system_wide(void)
{
	struct perf_policy policy = perf_policy_read(0);
	return policy.is_privileged || policy.paranoid <= PARANOID_ALL_PROCESSES;
}
