// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/attach.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

enum {
	MOST_ROUNDS = 5
};

struct enlisting {
	const struct count_options *options;
	struct counters *counters;
	struct watch *watch;
	SET(uint32_t) seen;
	bool has_foreign_children;
};

static void enlisting_deinit(struct enlisting *enlisting)
{
	table_deinit(&enlisting->seen);
}

static struct error *watch_init(struct watch *watch)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(cpus_online(NULL, &cpus));
	watch->cpu = cpus.items[0];
	TRY(ring_init(&watch->ring, watch->cpu, (size_t)getpagesize(), 1));
	watch->is_active = true;
	return NULL;
}

static void watch_clear(struct watch *watch)
{
	FOR_EACH(fd, &watch->fds)
		file_close(fd);
	vector_deinit(&watch->fds);
}

void watch_deinit(struct watch *watch)
{
	watch_clear(watch);
	if (watch->is_active)
		ring_deinit(&watch->ring);
	watch->is_active = false;
}

static struct error *watch_add(struct watch *watch, struct counted subject)
{
	struct perf_event_attr attr = ring_dummy_attr();
	attr.inherit = subject.is_inherited;

	TRY(vector_reserve(&watch->fds, 1));
	AUTO_CLOSE int fd = event_open(&attr, subject.tid, watch->cpu, -1, 0);
	if (fd < 0)
		return event_explain_refusal("dummy", &attr, subject.tid, watch->cpu, errno);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, watch->ring.fd) < 0)
		return error_errno(errno, "cannot watch thread %d", subject.tid);
	watch->fds.items[watch->fds.count++] = file_take(&fd);
	return NULL;
}

/* All must end, so it is enough to wait for one at a time. */
struct error *watch_wait(struct watch *watch, int other, uint64_t nanoseconds)
{
	int *last = watch->fds.count ? &watch->fds.items[watch->fds.count - 1] : NULL;
	struct pollfd polled[] = { { .fd = other, .events = POLLIN }, { .fd = last ? *last : -1 } };
	struct timespec timeout = { .tv_sec = (time_t)MIN(nanoseconds / SECOND, INT32_MAX),
				    .tv_nsec = (long)(nanoseconds % SECOND) };

	if (ppoll(polled, ARRAY_COUNT(polled), &timeout, NULL) < 0 && errno != EINTR)
		return error_errno(errno, "cannot wait for the end of counting");
	if (last && polled[1].revents) {
		file_close(last);
		watch->fds.count--;
	}
	return NULL;
}

static struct error *follow_thread(struct enlisting *enlisting, struct task_ids ids)
{
	bool is_process = enlisting->options->scope == SCOPE_PROCESSES;
	struct counted subject = { .tid = (int)ids.tid, .cpu = -1, .is_inherited = is_process };

	if (table_find(&enlisting->seen, &ids.tid))
		return NULL;
	TRY_ALLOC(table_intern(&enlisting->seen, &ids.tid));

	struct error *err = counters_add(enlisting->counters, subject);
	if (!err)
		err = watch_add(enlisting->watch, subject);
	if (!err)
		return NULL;

	bool is_foreign =
		is_process && targets_is_foreign_child(&enlisting->options->targets, ids, err);
	if (err->errnum != ESRCH && !is_foreign)
		return err;
	enlisting->has_foreign_children |= is_foreign;
	error_destroy(err);
	return NULL;
}

/* With the watch's. */
static size_t descriptors_per_thread(const struct event_list *events)
{
	size_t count = 1;
	FOR_EACH(event, &events->events)
		count += event->encodings.count;
	return count;
}

/* Starts afresh, and tells whether a thread appeared meanwhile. */
static struct error *follow_family(struct enlisting *enlisting, bool *has_grown)
{
	const pid_vector *pids = &enlisting->options->targets.pids;
	AUTO_VECTOR task_vector before = { 0 };
	AUTO_VECTOR task_vector after = { 0 };

	counters_close(enlisting->counters);
	watch_clear(enlisting->watch);
	table_deinit(&enlisting->seen);

	TRY(targets_list_threads(pids, &before));
	TRY(targets_check_descriptors(before.count,
				      descriptors_per_thread(enlisting->counters->events)));
	FOR_EACH(ids, &before)
		TRY(follow_thread(enlisting, *ids));

	TRY(targets_list_threads(pids, &after));
	*has_grown = false;
	FOR_EACH(ids, &after)
		*has_grown |= !table_find(&enlisting->seen, &ids->tid);
	return NULL;
}

/*
 * Nothing tells whether a thread that starts while we attach has inherited its counters. With its
 * own it might be counted twice, and without them not at all, so try again instead.
 */
static struct error *follow_processes(struct enlisting *enlisting)
{
	bool has_grown = true;

	TRY(targets_check_ids(&enlisting->options->targets.pids, "process"));
	for (int round = 0; has_grown && round < MOST_ROUNDS; round++)
		TRY(follow_family(enlisting, &has_grown));
	if (has_grown)
		message("threads kept starting during the attach, and some of those may be missed");
	if (enlisting->has_foreign_children)
		message("some child processes are not counted, because this user may not trace "
			"them; root may");
	return NULL;
}

static struct error *follow_threads(struct enlisting *enlisting)
{
	const pid_vector *tids = &enlisting->options->tids;

	TRY(targets_check_ids(tids, "thread"));
	TRY(targets_check_descriptors(tids->count,
				      descriptors_per_thread(enlisting->counters->events)));
	FOR_EACH(tid, tids)
		TRY(follow_thread(enlisting, (struct task_ids){ .tid = *tid }));
	return NULL;
}

static struct error *follow_cpus(const struct targets *targets, struct counters *counters)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };

	TRY(targets_cpus(targets, &cpus));
	targets_raise_descriptor_limit();
	FOR_EACH(cpu, &cpus)
		TRY(counters_add(counters, (struct counted){ .tid = -1, .cpu = *cpu }));

	FOR_EACH(event, &counters->events->events) {
		bool is_open = false;
		FOR_EACH(counter, &counters->open)
			is_open |= &counters->events->events.items[counter->event] == event;
		if (!is_open)
			return error_usage("no CPU of --cpu-list can count %s", event->name);
	}
	return NULL;
}

struct error *count_attach(const struct count_options *options, int command,
			   struct counters *counters, struct watch *watch)
{
	if (options->scope == SCOPE_COMMAND)
		return counters_add(counters, (struct counted){ .tid = command,
								.cpu = -1,
								.is_inherited = true,
								.awaits_exec = true });
	if (options->scope == SCOPE_CPUS || options->scope == SCOPE_SYSTEM)
		return follow_cpus(&options->targets, counters);

	CLEANUP(enlisting_deinit)
	struct enlisting enlisting = { .options = options, .counters = counters, .watch = watch };
	TRY(watch_init(watch));
	TRY(options->scope == SCOPE_THREADS ? follow_threads(&enlisting)
					    : follow_processes(&enlisting));
	return counters->open.count ? NULL : error_new("all that was to be counted has ended");
}
