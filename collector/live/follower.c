// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/live/follower.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "collector/events/refusal.h"
#include "collector/live/targets.h"

/* For images, the session and the like, beside two rings for each CPU. */
enum {
	OTHER_DESCRIPTORS = 64
};

void follower_deinit(struct follower *follower)
{
	table_deinit(&follower->seen);
	vector_deinit(&follower->followed);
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

/* The collector is no member of the family. A thread's id stands for its process. */
static struct error *list_family(const pid_vector *pids, task_vector *threads)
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

static struct error *check_descriptors(size_t threads, size_t events_per_thread)
{
	uint64_t limit = targets_raise_descriptor_limit();
	uint64_t needed = (uint64_t)threads * events_per_thread + OTHER_DESCRIPTORS +
			  2 * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	if (needed <= limit)
		return NULL;
	return error_hint(error_new("following %zu threads takes %" PRIu64 " descriptors, and "
				    "the hard limit (RLIMIT_NOFILE) is %" PRIu64,
				    threads, needed, limit),
			  "raise it with 'sudo prlimit --nofile=%" PRIu64
			  " --pid $$' (ulimit -n)%s",
			  needed, perf_allows_system_wide() ? ", or use --system-wide" : "");
}

static bool is_named(const struct follower *follower, struct task_ids ids)
{
	FOR_EACH(id, follower->named) {
		if (*id == ids.pid || *id == ids.tid)
			return true;
	}
	return false;
}

static struct error *follow(struct follower *follower, struct task_ids ids)
{
	if (table_find(&follower->seen, &ids.tid))
		return NULL;
	TRY_ALLOC(table_intern(&follower->seen, &ids.tid));

	struct error *err = follower->open(follower->context, ids);
	if (!err)
		return vector_push(&follower->followed, ids);

	bool is_foreign =
		(err->errnum == EACCES || err->errnum == EPERM) && !is_named(follower, ids);
	if (err->errnum != ESRCH && !is_foreign)
		return err;
	follower->has_foreign_children |= is_foreign;
	error_destroy(err);
	return NULL;
}

struct error *follower_add_threads(struct follower *follower)
{
	TRY(check_descriptors(follower->named->count, follower->descriptors_per_thread));
	FOR_EACH(tid, follower->named)
		TRY(follow(follower, (struct task_ids){ .tid = *tid }));
	return NULL;
}

struct error *follower_add_family(struct follower *follower)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_family(follower->named, &threads));
	TRY(check_descriptors(threads.count, follower->descriptors_per_thread));
	FOR_EACH(ids, &threads)
		TRY(follow(follower, *ids));
	return NULL;
}

struct error *follower_has_changed(const struct follower *follower, bool *has_changed)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_family(follower->named, &threads));
	*has_changed = false;
	FOR_EACH(ids, &threads)
		*has_changed |= !table_find(&follower->seen, &ids->tid);
	return NULL;
}
