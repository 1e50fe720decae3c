// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/targets.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "libbase/text.h"

/* For images, the session and the like, beside two rings for each CPU. */
enum {
	OTHER_DESCRIPTORS = 64
};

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

struct error *targets_check_ids(const pid_vector *ids, const char *kind)
{
	FOR_EACH(id, ids) {
		struct procfs_status status;
		if (!procfs_read_status(*id, &status))
			return error_remedy(error_new("there is no %s %u", kind, *id),
					    "'ps -eL' lists those that run");
		if (status.pid == (uint32_t)getpid())
			return error_usage("the collector cannot attach to itself");
	}
	return NULL;
}

bool targets_is_foreign_child(const struct targets *targets, struct task_ids ids,
			      const struct error *err)
{
	FOR_EACH(pid, &targets->pids) {
		if (*pid == ids.pid || *pid == ids.tid)
			return false;
	}
	return err->errnum == EACCES || err->errnum == EPERM;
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
			return error_remedy(error_usage("CPU %d is not online", *cpu),
					    "/sys/devices/system/cpu/online lists those that are");
	}
	return cpus->count ? NULL : error_usage("--cpu-list names no CPU");
}

typedef SET(uint32_t) pid_set;

struct kinship {
	uint32_t child;
	uint32_t parent;
};

static struct error *add_descendants(pid_set *family)
{
	AUTO_VECTOR pid_vector all = { 0 };
	AUTO_VECTOR VECTOR(struct kinship) links = { 0 };

	TRY(procfs_list_processes(&all));
	FOR_EACH(pid, &all) {
		struct procfs_status status;
		if (*pid != (uint32_t)getpid() && procfs_read_status(*pid, &status))
			TRY(vector_push(&links, (struct kinship){ *pid, status.parent }));
	}
	for (uint32_t known = 0; known != family->count;) {
		known = family->count;
		FOR_EACH(link, &links) {
			if (table_find(family, &link->parent))
				TRY_ALLOC(table_intern(family, &link->child));
		}
	}
	return NULL;
}

struct error *targets_list_threads(const pid_vector *pids, task_vector *threads)
{
	AUTO_TABLE pid_set family = { 0 };
	AUTO_VECTOR pid_vector tids = { 0 };

	FOR_EACH(pid, pids) {
		struct procfs_status status;
		if (procfs_read_status(*pid, &status))
			TRY_ALLOC(table_intern(&family, &status.pid));
	}
	TRY(add_descendants(&family));
	FOR_EACH(pid, &family) {
		TRY(procfs_list_threads(*pid, &tids));
		FOR_EACH(tid, &tids)
			TRY(vector_push(threads, (struct task_ids){ *pid, *tid }));
	}
	return NULL;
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

struct error *targets_check_descriptors(size_t threads, size_t events_per_thread)
{
	uint64_t limit = targets_raise_descriptor_limit();
	uint64_t needed = (uint64_t)threads * events_per_thread + OTHER_DESCRIPTORS +
			  2 * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	if (needed <= limit)
		return NULL;
	return error_remedy(error_new("following %zu threads takes %" PRIu64 " descriptors, and "
				      "the hard limit (RLIMIT_NOFILE) is %" PRIu64,
				      threads, needed, limit),
			    "raise it with 'sudo prlimit --nofile=%" PRIu64
			    " --pid $$' (ulimit -n), "
			    "or use --system-wide",
			    needed);
}
