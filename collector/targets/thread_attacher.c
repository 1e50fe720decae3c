// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/targets/thread_attacher.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "collector/events/policy.h"
#include "collector/targets/targets.h"

/* Descriptors to reserve for images, the session file and so on. The rings are counted apart. */
enum {
	OTHER_DESCRIPTORS = 64
};

void thread_attacher_init(struct thread_attacher *attacher, struct thread_attacher_options options)
{
	*attacher = (struct thread_attacher){ .options = options };
}

void thread_attacher_deinit(struct thread_attacher *attacher)
{
	table_deinit(&attacher->seen);
	vector_deinit(&attacher->attached);
	error_destroy(TAKE(attacher->denial));
}

struct error *thread_attacher_check_ids(const struct thread_attacher *attacher, const char *kind)
{
	return attacher->options.ids_are_matches ? NULL
						 : targets_check_ids(attacher->options.ids, kind);
}

struct error *thread_attacher_take_denial(struct thread_attacher *attacher)
{
	return attacher->options.ids_are_matches ? TAKE(attacher->denial) : NULL;
}

typedef SET(uint32_t) pid_set;

struct parent_link {
	uint32_t child;
	uint32_t parent;
};

static struct error *add_descendants(pid_set *tree)
{
	AUTO_VECTOR pid_vector all = { 0 };
	AUTO_VECTOR VECTOR(struct parent_link) links = { 0 };

	TRY(procfs_list_processes(&all));
	FOR_EACH(pid, &all) {
		struct procfs_status status;
		if (*pid != (uint32_t)getpid() && procfs_read_status(*pid, &status))
			TRY(vector_push(&links, (struct parent_link){ *pid, status.parent }));
	}
	for (uint32_t known = 0; known != tree->count;) {
		known = tree->count;
		FOR_EACH(link, &links) {
			if (table_find(tree, &link->parent))
				TRY_ALLOC(table_intern(tree, &link->child));
		}
	}
	return NULL;
}

/*
 * Lists the threads of `pids` and of their descendants, except the collector's own. A tid in `pids`
 * stands for its process.
 */
static struct error *list_tree_threads(const pid_vector *pids, task_vector *threads)
{
	AUTO_TABLE pid_set tree = { 0 };
	AUTO_VECTOR pid_vector tids = { 0 };

	FOR_EACH(pid, pids) {
		struct procfs_status status;
		if (procfs_read_status(*pid, &status))
			TRY_ALLOC(table_intern(&tree, &status.pid));
	}
	TRY(add_descendants(&tree));
	FOR_EACH(pid, &tree) {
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

static bool is_requested(const struct thread_attacher *attacher, struct task_ids ids)
{
	if (attacher->options.ids_are_matches)
		return false;
	FOR_EACH(id, attacher->options.ids) {
		if (*id == ids.pid || *id == ids.tid)
			return true;
	}
	return false;
}

static struct error *attach_thread(struct thread_attacher *attacher, struct task_ids ids)
{
	if (table_find(&attacher->seen, &ids.tid))
		return NULL;
	TRY_ALLOC(table_intern(&attacher->seen, &ids.tid));

	struct error *err = attacher->options.open(attacher->options.context, ids);
	if (!err)
		return vector_push(&attacher->attached, ids);

	bool is_denied =
		(err->errnum == EACCES || err->errnum == EPERM) && !is_requested(attacher, ids);
	if (err->errnum != ESRCH && !is_denied)
		return err;
	if (is_denied)
		attacher->denial = error_first(attacher->denial, err);
	else
		error_destroy(err);
	return NULL;
}

struct error *thread_attacher_add_threads(struct thread_attacher *attacher)
{
	TRY(check_descriptors(attacher->options.ids->count,
			      attacher->options.descriptors_per_thread));
	FOR_EACH(tid, attacher->options.ids)
		TRY(attach_thread(attacher, (struct task_ids){ .tid = *tid }));
	return NULL;
}

struct error *thread_attacher_add_process_tree(struct thread_attacher *attacher)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_tree_threads(attacher->options.ids, &threads));
	TRY(check_descriptors(threads.count, attacher->options.descriptors_per_thread));
	FOR_EACH(ids, &threads)
		TRY(attach_thread(attacher, *ids));
	return NULL;
}

struct error *thread_attacher_has_changed(const struct thread_attacher *attacher, bool *has_changed)
{
	AUTO_VECTOR task_vector threads = { 0 };
	TRY(list_tree_threads(attacher->options.ids, &threads));
	*has_changed = false;
	FOR_EACH(ids, &threads)
		*has_changed |= !table_find(&attacher->seen, &ids->tid);
	return NULL;
}
