// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/settings.h"

#include <errno.h>
#include <unistd.h>

#include "collector/events/policy.h"
#include "collector/sources/rings/sampler.h"
#include "collector/sources/rings/sizing.h"
#include "libbase/file.h"
#include "libmaps/cgroups.h"

static struct error *find_pid_namespace(uint32_t *inode)
{
	struct stat status;

	if (procfs_is_initial_pid_namespace())
		return NULL;
	if (stat("/proc/self/ns/pid", &status) < 0)
		return error_errno(errno, "cannot tell which pid namespace this is");
	*inode = (uint32_t)status.st_ino;
	return NULL;
}

static struct error *describe_targets(struct capture_settings *settings,
				      const struct live_request *request)
{
	const struct targets *targets = request->targets;

	settings->collector_pid = (uint32_t)getpid();
	if (targets->pids.count) {
		settings->targets = TARGETS_PROCESSES;
	} else if (!targets->is_system_wide) {
		settings->targets = TARGETS_COMMAND;
		settings->command_pid = (uint32_t)request->command_pid;
	} else if (!targets->cgroup) {
		settings->targets = TARGETS_SYSTEM;
	} else {
		AUTO_CLOSE int cgroup = -1;
		struct stat status;
		TRY(cgroup_open(targets->cgroup, &cgroup));
		if (fstat(cgroup, &status) < 0)
			return error_errno(errno, "cannot examine the cgroup %s", targets->cgroup);
		settings->targets = TARGETS_CGROUP;
		settings->cgroup = status.st_ino;
	}
	return NULL;
}

struct error *capture_settings_init(struct capture_settings *settings,
				    const struct live_request *request,
				    const struct kernel_addresses *kernel)
{
	size_t chosen = request->stack_bytes;
	if (!chosen && request->stacks == STACKS_FP)
		chosen = LEAF_STACK_DUMP;

	*settings = (struct capture_settings){
		.max_stack_bytes = (uint32_t)(chosen ? chosen : BPF_STACK_MAX_BYTES),
		.unbounded_stack_bytes = (uint32_t)(chosen ? chosen : STACK_COPY_MAX_BYTES),
		.max_callchain = MIN(perf_max_stack(), CAPTURE_MAX_CALLCHAIN),
		.has_cgroups = sampler_probe_features() & FEATURE_CGROUPS,
		.interval = run_metadata_wall_interval(request->metadata),
	};
	TRY(find_pid_namespace(&settings->pid_namespace));
	if (!settings->interval)
		return NULL;
	settings->scheduler_start = kernel_addresses_find(kernel, "__sched_text_start").value;
	settings->scheduler_end = kernel_addresses_find(kernel, "__sched_text_end").value;
	return describe_targets(settings, request);
}
