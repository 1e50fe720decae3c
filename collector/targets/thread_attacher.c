// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/thread_attacher.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "collector/events/open_error.h"
#include "collector/targets/targets.h"

/* For images, the session and the like, beside two rings for each CPU. */
enum {
	OTHER_DESCRIPTORS = 64
};

void thread_attacher_deinit(struct thread_attacher *thread_attacher)
{
	table_deinit(&thread_attacher->seen);
	vector_deinit(&thread_attacher->followed);
}

typedef SET(uint32_t) pid_set;

struct parent_link {
	uint32_t child;
	uint32_t parent;
};

static struct error *add_descendants(pid_set *family)
{
	AUTO_VECTOR pid_vector all = { 0 };
	AUTO_VECTOR VECTOR(struct parent_link) links = { 0 };

	TRY(procfs_list_processes(&all));
	FOR_EACH(pid, &all) {
		struct procfs_status status;
		if (*pid != (uint32_t)getpid() && procfs_read_status(*pid, &status))
			TRY(vector_push(&links, (struct parent_link){ *pid, status.parent }));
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

static bool is_named(const struct thread_attacher *thread_attacher, struct task_ids ids)
{
	FOR_EACH(id, thread_attacher->named) {
		if (*id == ids.pid || *id == ids.tid)
			return true;
	}
	return false;
}

static struct error *follow(struct thread_attacher *thread_attacher, struct task_ids ids)
{
	if (table_find(&thread_attacher->seen, &ids.tid))
		return NULL;
	TRY_ALLOC(table_intern(&thread_attacher->seen, &ids.tid));

	struct error *err = thread_attacher->open(thread_attacher->context, ids);
	if (!err)
		return vector_push(&thread_attacher->followed, ids);

	bool is_foreign =
		(err->errnum == EACCES || err->errnum == EPERM) && !is_named(thread_attacher, ids);
	if (err->errnum != ESRCH && !is_foreign)
		return err;
	thread_attacher->has_foreign_children |= is_foreign;
	error_destroy(err);
	return NULL;
}

struct error *thread_attacher_add_threads(struct thread_attacher *thread_attacher)
{
	TRY(check_descriptors(thread_attacher->named->count,
			      thread_attacher->descriptors_per_thread));
	FOR_EACH(tid, thread_attacher->named)
		TRY(follow(thread_attacher, (struct task_ids){ .tid = *tid }));
	return NULL;
}

struct error *thread_attacher_add_process_tree(struct thread_attacher *thread_attacher)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_family(thread_attacher->named, &threads));
	TRY(check_descriptors(threads.count, thread_attacher->descriptors_per_thread));
	FOR_EACH(ids, &threads)
		TRY(follow(thread_attacher, *ids));
	return NULL;
}

struct error *thread_attacher_has_changed(const struct thread_attacher *thread_attacher,
					  bool *has_changed)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_family(thread_attacher->named, &threads));
	*has_changed = false;
	FOR_EACH(ids, &threads)
		*has_changed |= !table_find(&thread_attacher->seen, &ids->tid);
	return NULL;
}
