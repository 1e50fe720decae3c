// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/attacher.h"

#include <errno.h>
#include <stdatomic.h>

#include "collector/jit/jvm_attachment.h"
#include "collector/targets/thread.h"
#include "libbase/clock.h"
#include "libbase/message.h"

#define STARTUP_TIMEOUT (20 * SECOND)
#define BUSY_INTERVAL (20 * MILLISECOND)

/*
 * Gives a new JVM time to create its hsperfdata file, and the pipeline time to open the jitdump of
 * a JVM that has exited.
 */
#define GRACE_PERIOD (2 * SECOND)

struct attach_target {
	struct jvm_attachment attachment;
	bool is_done; /* attached to, or given up */
	uint64_t offered;
	uint64_t ended; /* when its end was noticed, or 0 */
};

struct attacher {
	const struct agent *agent;
	pthread_t thread;
	VECTOR(struct attach_target) targets; /* used only by the attacher's thread */
	atomic_bool is_stopping;

	pthread_mutex_t lock; /* guards the members below */
	pthread_cond_t has_work;
	pid_vector offers;
	VECTOR(struct error *) failures;
};

static void report_failure(struct attacher *attacher, uint32_t pid, struct error *err)
{
	if (!err)
		return;
	err = error_context(err, "process %u: cannot load the JVM agent", pid);
	pthread_mutex_lock(&attacher->lock);
	struct error *push_err = vector_push(&attacher->failures, err);
	pthread_mutex_unlock(&attacher->lock);
	if (push_err)
		message_error(error_first(err, push_err));
}

static struct error *diagnose_state(const struct jvm *jvm, enum jvm_state state)
{
	static const char hint[] = "restart it with -XX:+StartAttachListener, or under "
				   "'hotbin record --jit'";

	if (state == JVM_CLOSED)
		return error_new("it runs with -XX:+DisableAttachMechanism");
	if (state == JVM_STOPPED)
		return error_new("it is stopped");
	if (state == JVM_NO_TMP)
		return error_errno(jvm->tmp_errnum, "cannot open its /tmp");
	if (state == JVM_OPAQUE)
		return error_new("it has no attach socket and no readable performance counters, so "
				 "a signal might harm it; %s",
				 hint);
	if (jvm->has_started)
		return error_new("it has no attach socket, and either does not handle SIGQUIT or "
				 "is older than JDK 9; %s",
				 hint);
	return error_new("it has not finished starting");
}

static struct error *try_attach(const struct attacher *attacher, struct attach_target *target)
{
	struct jvm_attachment *attachment = &target->attachment;
	uint64_t waited = clock_now(CLOCK_MONOTONIC) - target->offered;
	enum jvm_state state;
	bool is_listening = false;

	target->is_done = true;
	TRY(jvm_inspect(&attachment->jvm, &state));
	if (state == JVM_ABSENT || state == JVM_PUBLISHING)
		return NULL;
	if (attachment->jvm.has_started)
		TRY(jvm_attachment_check_listener(attachment, &is_listening));
	if (is_listening)
		return jvm_attachment_begin(attachment, attacher->agent);
	if (state == JVM_READY) {
		TRY(jvm_attachment_start_listener(attachment));
		return jvm_attachment_begin(attachment, attacher->agent);
	}

	bool may_be_starting = state == JVM_STARTING || state == JVM_STOPPED;
	target->is_done =
		state == JVM_CLOSED || waited > (may_be_starting ? STARTUP_TIMEOUT : GRACE_PERIOD);
	return target->is_done ? diagnose_state(&attachment->jvm, state) : NULL;
}

static void release_target(struct attach_target *target)
{
	uint32_t pid = target->attachment.jvm.pid;
	message_error(error_context(jvm_attachment_end(&target->attachment), "process %u", pid));
}

/* Returns whether the target needs polling again. */
static bool poll_target(struct attacher *attacher, struct attach_target *target)
{
	const struct jvm_attachment *attachment = &target->attachment;

	if (!target->is_done && !attacher->is_stopping) {
		struct error *err = try_attach(attacher, target);
		if (jvm_has_ended(&attachment->jvm))
			error_destroy(TAKE(err));
		report_failure(attacher, attachment->jvm.pid, err);
	}
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (!target->ended && jvm_has_ended(&attachment->jvm))
		target->ended = now;
	if (target->ended && now > target->ended + GRACE_PERIOD)
		return false;
	return !target->is_done || attachment->has_trigger || attachment->tmpdir.fd >= 0;
}

static struct error *add_target(struct attacher *attacher, uint32_t pid)
{
	FOR_EACH(known, &attacher->targets) {
		if (known->attachment.jvm.pid == pid && !jvm_has_ended(&known->attachment.jvm))
			return NULL;
	}

	struct attach_target target = { .offered = clock_now(CLOCK_MONOTONIC) };
	TRY(vector_reserve(&attacher->targets, 1));
	if (!jvm_attachment_init(&target.attachment, pid))
		return errno == ESRCH || errno == EINVAL || errno == ENOENT
			       ? NULL
			       : error_errno(errno, "cannot open a pidfd");
	if (poll_target(attacher, &target))
		attacher->targets.items[attacher->targets.count++] = target;
	else
		release_target(&target);
	return NULL;
}

/* Returns whether a JVM is still being waited for. */
static bool poll_targets(struct attacher *attacher)
{
	bool is_busy = false;

	for (size_t index = attacher->targets.count; index--;) {
		struct attach_target *target = &attacher->targets.items[index];
		if (poll_target(attacher, target)) {
			is_busy |= !target->is_done;
		} else {
			release_target(target);
			*target = attacher->targets.items[--attacher->targets.count];
		}
	}
	return is_busy;
}

static pid_vector await_offers(struct attacher *attacher, uint64_t timeout)
{
	const struct timespec until = clock_timespec(clock_now(CLOCK_MONOTONIC) + timeout);

	pthread_mutex_lock(&attacher->lock);
	if (!attacher->offers.count && !attacher->is_stopping)
		pthread_cond_clockwait(&attacher->has_work, &attacher->lock, CLOCK_MONOTONIC,
				       &until);
	pid_vector offers = attacher->offers;
	attacher->offers = (pid_vector){ 0 };
	pthread_mutex_unlock(&attacher->lock);
	return offers;
}

static void *run_thread(void *context)
{
	struct attacher *attacher = context;

	while (!attacher->is_stopping) {
		AUTO_VECTOR pid_vector offers =
			await_offers(attacher, poll_targets(attacher) ? BUSY_INTERVAL : SECOND);
		FOR_EACH(pid, &offers)
			report_failure(attacher, *pid, add_target(attacher, *pid));
	}
	FOR_EACH(target, &attacher->targets)
		release_target(target);
	return NULL;
}

struct error *attacher_start(const struct agent *agent, struct attacher **attacher)
{
	AUTO_FREE struct attacher *created = malloc(sizeof(*created));
	TRY_ALLOC(created);
	*created = (struct attacher){ .agent = agent,
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .has_work = PTHREAD_COND_INITIALIZER };

	TRY(thread_start(&created->thread, run_thread, created, "attaches to JVMs"));
	*attacher = TAKE(created);
	return NULL;
}

void attacher_stop(struct attacher *attacher)
{
	if (!attacher)
		return;
	pthread_mutex_lock(&attacher->lock);
	attacher->is_stopping = true;
	pthread_cond_signal(&attacher->has_work);
	pthread_mutex_unlock(&attacher->lock);
	pthread_join(attacher->thread, NULL);

	FOR_EACH(failure, &attacher->failures)
		message_error(*failure);
	vector_deinit(&attacher->failures);
	vector_deinit(&attacher->offers);
	vector_deinit(&attacher->targets);
	free(attacher);
}

struct error *attacher_offer(struct attacher *attacher, uint32_t pid)
{
	pthread_mutex_lock(&attacher->lock);
	struct error *err = vector_push(&attacher->offers, pid);
	pthread_cond_signal(&attacher->has_work);
	pthread_mutex_unlock(&attacher->lock);
	return err;
}

struct error *attacher_next_failure(struct attacher *attacher)
{
	pthread_mutex_lock(&attacher->lock);
	struct error *err = attacher->failures.count
				    ? attacher->failures.items[--attacher->failures.count]
				    : NULL;
	pthread_mutex_unlock(&attacher->lock);
	return err;
}
