// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/stops/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/events/open.h"
#include "collector/sources/stops/stopped_stack.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libbase/thread.h"

#define STOP_SIGNAL SIGURG
#define TRACER_STACK_BYTES (256 * KIB)

/* PTRACE_SEIZE waits for as long as the process is in exec, which the recording cannot. */
#define ATTACH_TIMEOUT SECOND

/* Threads that start while the others are being attached are found by the next round. */
enum {
	MAX_ATTACH_ROUNDS = 8
};

/* A thread's first stops come more often, so that a short life is seen from start to end. */
enum {
	EARLY_STOPS = 8,
	EARLY_SPEEDUP = 4,
};

/* The C library blocks signals for moments, so a stop held up long ago explains nothing now. */
enum {
	RECENT_STOPS = 16
};

struct traced_thread {
	uint32_t tid;
	int timer;	/* a perf event, or -1 */
	uint32_t stops; /* up to EARLY_STOPS */
	struct stack_extent stack;
};

struct tracer {
	struct tracer_options options;
	char *program;
	struct frame_reader *frames;
	pthread_t thread;
	pid_t own_tid;
	sem_t attach_ended;
	atomic_bool must_end;
	atomic_bool has_ended;
	atomic_uint stops_since_blocked; /* up to RECENT_STOPS */
	unsigned short random_state[3];

	/* Held to change `threads`, and by any other thread to read it. Guards `is_enabled` too. */
	pthread_mutex_t lock;
	TABLE(uint32_t, struct traced_thread) threads;
};

static void interrupt_wait(int signal)
{
	(void)signal;
}

void tracer_prepare_signals(void)
{
	sigaction(STOP_SIGNAL, &(struct sigaction){ .sa_handler = interrupt_wait }, NULL);

	/* Otherwise each stop would wake the main thread too. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);
}

static struct error *start_timer(const struct tracer *tracer, struct traced_thread *thread)
{
	/* A random first step keeps the stops from falling on the same places in every thread. */
	uint64_t early_period = tracer->options.period / EARLY_SPEEDUP;
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = 1 + clock_now(CLOCK_MONOTONIC) % early_period,
		.disabled = !tracer->options.is_enabled,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	const struct f_owner_ex owner = { F_OWNER_TID, (pid_t)thread->tid };

	if (tracer->threads.count > MAX_TRACED_THREADS)
		return error_new("a process has over %d threads, and only that many are stopped",
				 MAX_TRACED_THREADS);

	AUTO_CLOSE int timer = event_open(&attr, (int)thread->tid, -1, 0);
	if (timer < 0 || fcntl(timer, F_SETOWN_EX, &owner) < 0 ||
	    fcntl(timer, F_SETSIG, STOP_SIGNAL) < 0 || fcntl(timer, F_SETFL, O_ASYNC) < 0)
		return errno == ESRCH ? NULL
				      : error_errno(errno, "a thread got no timer for its stops");
	thread->timer = file_take(&timer);
	return NULL;
}

static void add_thread(struct tracer *tracer, uint32_t tid)
{
	pthread_mutex_lock(&tracer->lock);
	struct traced_thread *thread = table_intern(&tracer->threads, &tid);
	if (thread)
		thread->timer = -1;
	struct error *problem = thread ? start_timer(tracer, thread) : error_no_memory();
	pthread_mutex_unlock(&tracer->lock);

	if (problem)
		tracer->options.on_problem(tracer->options.context, problem);
}

static void remove_thread(struct tracer *tracer, uint32_t tid)
{
	pthread_mutex_lock(&tracer->lock);
	struct traced_thread *thread = table_find(&tracer->threads, &tid);
	if (thread)
		file_close(&thread->timer);
	table_remove(&tracer->threads, &tid);
	pthread_mutex_unlock(&tracer->lock);
}

/* The process may have called exec since the record that showed its interpreter. */
static bool runs_expected_program(const struct tracer *tracer, uint32_t tid)
{
	char program[PATH_MAX];
	return procfs_read_program(tid, program) && strcmp(program, tracer->program) == 0;
}

/* PTRACE_SEIZE neither stops nor wakes a thread. Those that it creates later are traced at once. */
static struct error *attach(struct tracer *tracer)
{
	const long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
	AUTO_VECTOR pid_vector tids = { 0 };
	bool was_refused = false;

	for (uint32_t round = 0, before = 1;
	     round < MAX_ATTACH_ROUNDS && before != tracer->threads.count; round++) {
		before = tracer->threads.count;
		TRY(procfs_list_threads(tracer->options.pid, &tids));
		FOR_EACH(tid, &tids) {
			if (table_find(&tracer->threads, tid) ||
			    !runs_expected_program(tracer, *tid))
				continue;
			if (ptrace(PTRACE_SEIZE, (pid_t)*tid, NULL, options) == 0)
				add_thread(tracer, *tid);
			else
				was_refused |=
					errno == EPERM && runs_expected_program(tracer, *tid);
		}
	}
	if (tracer->threads.count || !was_refused)
		return NULL;
	return error_new("%s is being traced already, or this user may not trace it: see "
			 "kernel.yama.ptrace_scope, and ptrace(2)",
			 tracer->program);
}

/*
 * A signal that the thread had blocked arrives when a system call unblocks it, far from where the
 * timer fired. /proc shows a call's number then, and otherwise -1.
 */
static bool is_late(struct tracer *tracer, uint32_t tid)
{
	char path[PROCFS_PATH_SIZE];
	char line[256];
	if (!file_read_line(procfs_path(path, tid, "syscall"), line, sizeof(line)) ||
	    line[0] == '-')
		return false;

	uint64_t call;
	if (text_scan_u64(&(const char *){ line }, 10, &call) && call == SYS_rt_sigprocmask)
		tracer->stops_since_blocked = 0;
	return true;
}

/*
 * Each period is random, from 0.5 to 1.5 times the mean. A fixed period could sample in lockstep
 * with a program that repeats its work every few milliseconds.
 */
static void advance_timer(struct tracer *tracer, struct traced_thread *thread)
{
	thread->stops = MIN(thread->stops + 1, EARLY_STOPS);

	uint64_t mean = tracer->options.period / (thread->stops < EARLY_STOPS ? EARLY_SPEEDUP : 1);
	uint64_t period = mean / 2 + (uint64_t)((double)mean * erand48(tracer->random_state));
	ioctl(thread->timer, PERF_EVENT_IOC_PERIOD, &period);
}

static struct error *take_stack(struct tracer *tracer, struct traced_thread *thread)
{
	const struct stopped_stack_request request = { { tracer->options.pid, thread->tid },
						       tracer->options.max_stack_bytes,
						       tracer->frames,
						       &thread->stack };
	struct snapshot *snapshot;

	advance_timer(tracer, thread);
	if (is_late(tracer, thread->tid))
		return NULL;
	if (tracer->stops_since_blocked < RECENT_STOPS)
		tracer->stops_since_blocked++;
	TRY(stopped_stack_read(&request, &snapshot));
	if (snapshot)
		tracer->options.on_stop(tracer->options.context, request.ids, snapshot);
	return NULL;
}

/* The kernel's own SIGURG, for a socket's urgent data, has no POLL_IN. */
static bool is_from_timer(pid_t tid, int signal)
{
	siginfo_t info;
	return signal == STOP_SIGNAL && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
	       info.si_code == POLL_IN;
}

/* Any signal but the timer's goes on to the thread, and one that stops the process keeps it so. */
static struct error *resume(struct tracer *tracer, pid_t tid, int status)
{
	int signal = status & 0xff;
	int event = status >> 8;
	struct traced_thread *thread = table_find(&tracer->threads, &(uint32_t){ (uint32_t)tid });
	struct error *err = NULL;

	if (!thread && tgkill((pid_t)tracer->options.pid, tid, 0) < 0) {
		ptrace(PTRACE_DETACH, tid, NULL, NULL); /* clone() has made a process */
		return NULL;
	}
	if (!thread && !tracer->must_end)
		add_thread(tracer, (uint32_t)tid);
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return NULL;
	}

	bool is_ours = !event && is_from_timer(tid, signal);
	if (is_ours && thread)
		err = take_stack(tracer, thread);
	ptrace(PTRACE_CONT, tid, NULL, (long)(event || is_ours ? 0 : signal));
	return err;
}

/* Sets *is_over if there is nothing more to wait for. */
static struct error *handle_next(struct tracer *tracer, int flags, bool *is_over)
{
	const int own_tracees = __WALL | __WNOTHREAD;
	siginfo_t info = { 0 };

	/* This only peeks, because the process may be the command, whose status the main thread
	 * needs. */
	if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOWAIT | own_tracees | flags) < 0) {
		*is_over = errno != EINTR;
		return NULL;
	}

	bool is_stop = info.si_code == CLD_TRAPPED;
	*is_over = is_stop ? info.si_status >> 8 == PTRACE_EVENT_EXEC
			   : !info.si_pid || info.si_pid == (pid_t)tracer->options.pid;
	if (*is_over)
		return NULL;
	if (is_stop)
		return resume(tracer, info.si_pid, info.si_status);
	remove_thread(tracer, (uint32_t)info.si_pid);
	waitid(P_PID, (id_t)info.si_pid, &info, WEXITED | WNOHANG | own_tracees);
	return NULL;
}

static struct error *trace(struct tracer *tracer)
{
	bool is_over = false;

	while (!is_over && !tracer->must_end)
		TRY(handle_next(tracer, 0, &is_over));
	return NULL;
}

/* A timer's signal that is still waiting would otherwise reach the thread. */
static struct error *stop_timers(struct tracer *tracer)
{
	bool is_over = false;

	tracer->must_end = true;
	pthread_mutex_lock(&tracer->lock);
	FOR_EACH(thread, &tracer->threads)
		file_close(&thread->timer);
	pthread_mutex_unlock(&tracer->lock);
	for (uint32_t i = 0; i < tracer->threads.count && !is_over; i++)
		TRY(handle_next(tracer, WNOHANG, &is_over));
	return NULL;
}

/* PTRACE_DETACH needs each thread to be stopped. But the kernel detaches them when this returns. */
static void *run(void *context)
{
	struct tracer *tracer = context;
	sigset_t wake;

	tracer->own_tid = gettid();
	sigemptyset(&wake);
	sigaddset(&wake, STOP_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wake, NULL);

	struct error *err = attach(tracer);
	sem_post(&tracer->attach_ended);
	if (!err)
		err = trace(tracer);
	err = error_first(err, stop_timers(tracer));
	if (err)
		tracer->options.on_problem(tracer->options.context, err);
	tracer->has_ended = true;
	return NULL;
}

static void free_tracer(struct tracer *tracer)
{
	frame_reader_destroy(tracer->frames);
	table_deinit(&tracer->threads);
	pthread_mutex_destroy(&tracer->lock);
	sem_destroy(&tracer->attach_ended);
	free(tracer->program);
	free(tracer);
}

struct error *tracer_create(const struct tracer_options *options, struct frame_reader *frames,
			    struct tracer **result)
{
	struct tracer *tracer = malloc(sizeof(*tracer));
	if (!tracer) {
		frame_reader_destroy(frames);
		return error_no_memory();
	}
	*tracer = (struct tracer){ .options = *options,
				   .program = strdup(options->program),
				   .frames = frames,
				   .stops_since_blocked = RECENT_STOPS,
				   .random_state = { 1, 0, (unsigned short)options->pid },
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	sem_init(&tracer->attach_ended, 0, 0);

	int failure = tracer->program
			      ? thread_create(&tracer->thread, TRACER_STACK_BYTES, run, tracer)
			      : ENOMEM;
	if (failure) {
		free_tracer(tracer);
		return error_errno(failure, "cannot start a thread to trace %s", options->program);
	}

	const struct timespec until = clock_timespec(clock_now(CLOCK_MONOTONIC) + ATTACH_TIMEOUT);
	TEMP_FAILURE_RETRY(sem_clockwait(&tracer->attach_ended, CLOCK_MONOTONIC, &until));
	*result = tracer;
	return NULL;
}

void tracer_destroy(struct tracer *tracer)
{
	const struct timespec moment = { .tv_nsec = MILLISECOND / 10 };

	/* A signal that comes just before the tracer waits does not wake it, so it is repeated. */
	tracer->must_end = true;
	while (!tracer->has_ended) {
		pthread_kill(tracer->thread, STOP_SIGNAL);
		nanosleep(&moment, NULL);
	}

	/* A join returns a little before the kernel has detached the thread's tracees. */
	pthread_join(tracer->thread, NULL);
	while (tgkill(getpid(), tracer->own_tid, 0) == 0)
		nanosleep(&moment, NULL);
	free_tracer(tracer);
}

bool tracer_has_ended(const struct tracer *tracer)
{
	return tracer->has_ended;
}

void tracer_set_enabled(struct tracer *tracer, bool is_enabled)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->options.is_enabled = is_enabled;
	FOR_EACH(thread, &tracer->threads) {
		if (thread->timer >= 0)
			ioctl(thread->timer,
			      is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
	pthread_mutex_unlock(&tracer->lock);
}

bool tracer_has_blocked_stop(struct tracer *tracer)
{
	bool is_found = tracer->stops_since_blocked < RECENT_STOPS;

	pthread_mutex_lock(&tracer->lock);
	FOR_EACH(thread, &tracer->threads) {
		struct procfs_status status;
		is_found = is_found ||
			   (procfs_read_status(thread->tid, &status) &&
			    (status.pending_signals & status.blocked_signals) >> (STOP_SIGNAL - 1) &
				    1);
	}
	pthread_mutex_unlock(&tracer->lock);
	return is_found;
}
