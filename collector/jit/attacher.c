// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/attacher.h"

#include <errno.h>
#include <stdatomic.h>

#include "collector/jit/visit.h"
#include "collector/targets/thread.h"
#include "libbase/clock.h"
#include "libbase/message.h"

#define START_UP_LIMIT (20 * SECOND)
#define BUSY_INTERVAL (20 * MILLISECOND)

/* Time for a JVM to make its counters, and for the pipeline to open an ended one's jitdump. */
#define GRACE (2 * SECOND)

struct guest {
	struct visit visit;
	bool is_settled; /* attached to, or given up */
	uint64_t offered;
	uint64_t ended; /* when that was seen, or 0 */
};

struct attacher {
	const struct agent *agent;
	pthread_t thread;
	VECTOR(struct guest) guests; /* the thread's own */
	atomic_bool is_stopping;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t news;
	pid_vector offers;
	VECTOR(struct error *) failures;
};

static void report(struct attacher *attacher, uint32_t pid, struct error *err)
{
	if (!err)
		return;
	err = error_context(err, "process %u: cannot load the JVM agent", pid);
	pthread_mutex_lock(&attacher->lock);
	struct error *no_room = vector_push(&attacher->failures, err);
	pthread_mutex_unlock(&attacher->lock);
	if (no_room)
		message_error(error_first(err, no_room));
}

static struct error *explain(const struct jvm *jvm, enum jvm_state state)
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

static struct error *approach(const struct attacher *attacher, struct guest *guest)
{
	struct visit *visit = &guest->visit;
	uint64_t waited = clock_now(CLOCK_MONOTONIC) - guest->offered;
	enum jvm_state state;
	bool is_listening = false;

	guest->is_settled = true;
	TRY(jvm_inspect(&visit->jvm, &state));
	if (state == JVM_ABSENT || state == JVM_PUBLISHING)
		return NULL;
	if (visit->jvm.has_started)
		TRY(visit_check_listener(visit, &is_listening));
	if (is_listening)
		return visit_begin(visit, attacher->agent);
	if (state == JVM_READY) {
		TRY(visit_knock(visit));
		return visit_begin(visit, attacher->agent);
	}

	bool may_be_starting = state == JVM_STARTING || state == JVM_STOPPED;
	guest->is_settled =
		state == JVM_CLOSED || waited > (may_be_starting ? START_UP_LIMIT : GRACE);
	return guest->is_settled ? explain(&visit->jvm, state) : NULL;
}

static void see_off(struct guest *guest)
{
	uint32_t pid = guest->visit.jvm.pid;
	message_error(error_context(visit_end(&guest->visit), "process %u", pid));
}

/* Returns whether there is more to do for it. */
static bool attend(struct attacher *attacher, struct guest *guest)
{
	const struct visit *visit = &guest->visit;

	if (!guest->is_settled && !attacher->is_stopping) {
		struct error *err = approach(attacher, guest);
		if (jvm_has_ended(&visit->jvm))
			error_destroy(TAKE(err));
		report(attacher, visit->jvm.pid, err);
	}
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	if (!guest->ended && jvm_has_ended(&visit->jvm))
		guest->ended = now;
	if (guest->ended && now > guest->ended + GRACE)
		return false;
	return !guest->is_settled || visit->has_trigger || visit->scratch.fd >= 0;
}

static struct error *admit(struct attacher *attacher, uint32_t pid)
{
	FOR_EACH(known, &attacher->guests) {
		if (known->visit.jvm.pid == pid && !jvm_has_ended(&known->visit.jvm))
			return NULL;
	}

	struct guest guest = { .offered = clock_now(CLOCK_MONOTONIC) };
	TRY(vector_reserve(&attacher->guests, 1));
	if (!visit_init(&guest.visit, pid))
		return errno == ESRCH || errno == EINVAL || errno == ENOENT
			       ? NULL
			       : error_errno(errno, "cannot open a pidfd");
	if (attend(attacher, &guest))
		attacher->guests.items[attacher->guests.count++] = guest;
	else
		see_off(&guest);
	return NULL;
}

/* Returns whether a JVM is still being waited for. */
static bool attend_all(struct attacher *attacher)
{
	bool is_busy = false;

	for (size_t index = attacher->guests.count; index--;) {
		struct guest *guest = &attacher->guests.items[index];
		if (attend(attacher, guest)) {
			is_busy |= !guest->is_settled;
		} else {
			see_off(guest);
			*guest = attacher->guests.items[--attacher->guests.count];
		}
	}
	return is_busy;
}

static pid_vector await_offers(struct attacher *attacher, uint64_t timeout)
{
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + timeout;
	const struct timespec until = { (time_t)(deadline / SECOND), (long)(deadline % SECOND) };

	pthread_mutex_lock(&attacher->lock);
	if (!attacher->offers.count && !attacher->is_stopping)
		pthread_cond_clockwait(&attacher->news, &attacher->lock, CLOCK_MONOTONIC, &until);
	pid_vector offers = attacher->offers;
	attacher->offers = (pid_vector){ 0 };
	pthread_mutex_unlock(&attacher->lock);
	return offers;
}

static void *work(void *context)
{
	struct attacher *attacher = context;

	while (!attacher->is_stopping) {
		AUTO_VECTOR pid_vector offers =
			await_offers(attacher, attend_all(attacher) ? BUSY_INTERVAL : SECOND);
		FOR_EACH(pid, &offers)
			report(attacher, *pid, admit(attacher, *pid));
	}
	FOR_EACH(guest, &attacher->guests)
		see_off(guest);
	return NULL;
}

struct error *attacher_start(const struct agent *agent, struct attacher **attacher)
{
	AUTO_FREE struct attacher *made = malloc(sizeof(*made));
	TRY_ALLOC(made);
	*made = (struct attacher){ .agent = agent,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .news = PTHREAD_COND_INITIALIZER };

	TRY(thread_start(&made->thread, work, made, "attaches to JVMs"));
	*attacher = TAKE(made);
	return NULL;
}

void attacher_stop(struct attacher *attacher)
{
	if (!attacher)
		return;
	pthread_mutex_lock(&attacher->lock);
	attacher->is_stopping = true;
	pthread_cond_signal(&attacher->news);
	pthread_mutex_unlock(&attacher->lock);
	pthread_join(attacher->thread, NULL);

	FOR_EACH(failure, &attacher->failures)
		message_error(*failure);
	vector_deinit(&attacher->failures);
	vector_deinit(&attacher->offers);
	vector_deinit(&attacher->guests);
	free(attacher);
}

struct error *attacher_offer(struct attacher *attacher, uint32_t pid)
{
	pthread_mutex_lock(&attacher->lock);
	struct error *err = vector_push(&attacher->offers, pid);
	pthread_cond_signal(&attacher->news);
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
