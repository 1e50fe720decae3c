// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/attach.h"

#include "collector/events/cpus.h"
#include "collector/targets/thread_attacher.h"
#include "libbase/message.h"

struct open_context {
	struct counters *counters;
	struct watch *watch;
	bool is_inherited;
};

static struct error *open_events(void *context, struct task_ids ids)
{
	const struct open_context *state = context;
	struct count_target target = { .tid = (int)ids.tid,
				       .cpu = -1,
				       .is_inherited = state->is_inherited };
	TRY(counters_add(state->counters, target));
	return watch_add(state->watch, target.tid, target.is_inherited);
}

/* One for each encoding of each event, and one for the watch's dummy event. */
static size_t descriptors_per_thread(const struct event_list *events)
{
	size_t count = 1;
	FOR_EACH(event, &events->events)
		count += event->encodings.count;
	return count;
}

/*
 * There is no way to tell whether a thread that starts during the attach has inherited the
 * counters. Attaching to it might count it twice, and skipping it might miss it. So close
 * everything and start again.
 */
static struct error *attach_processes(struct thread_attacher *attacher,
				      const struct open_context *state)
{
	bool has_grown = true;
	for (int round = 0; has_grown && round < THREAD_ATTACHER_MAX_ROUNDS; round++) {
		counters_close(state->counters);
		watch_clear(state->watch);
		thread_attacher_deinit(attacher);
		TRY(thread_attacher_add_process_tree(attacher));
		TRY(thread_attacher_has_changed(attacher, &has_grown));
	}

	if (has_grown)
		message("threads kept starting during the attach, and some of those may be missed");
	if (!attacher->attached.count)
		return thread_attacher_take_denial(attacher);
	if (attacher->denial)
		message("some processes are not counted, because this user may not trace them; "
			"root may");
	return NULL;
}

static struct error *attach_tasks(const struct count_options *options, struct counters *counters,
				  struct watch *watch)
{
	bool are_processes = options->scope == SCOPE_PROCESSES;
	struct open_context state = { counters, watch, .is_inherited = are_processes };
	const struct thread_attacher_options attach_options = {
		.ids = are_processes ? &options->targets.pids : &options->tids,
		.ids_are_matches = targets_are_by_name(&options->targets),
		.descriptors_per_thread = descriptors_per_thread(counters->events),
		.open = open_events,
		.context = &state,
	};
	CLEANUP(thread_attacher_deinit) struct thread_attacher attacher;
	thread_attacher_init(&attacher, attach_options);

	TRY(thread_attacher_check_ids(&attacher, are_processes ? "process" : "thread"));
	TRY(watch_init(watch));
	TRY(are_processes ? attach_processes(&attacher, &state)
			  : thread_attacher_add_threads(&attacher));
	return attacher.attached.count
		       ? NULL
		       : error_new("every process or thread to be counted has exited");
}

static struct error *attach_cpus(const struct targets *targets, struct counters *counters)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };

	TRY(targets_cpus(targets, &cpus));
	targets_raise_descriptor_limit();
	FOR_EACH(cpu, &cpus)
		TRY(counters_add(counters, (struct count_target){ .tid = -1, .cpu = *cpu }));
	return NULL;
}

/* Says which events cover less than the targets, or more. */
static struct error *check_coverage(const struct count_options *options,
				    const struct event_list *events, bool counts_cpus)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(targets_cpus(&options->targets, &cpus));

	FOR_EACH(event, &events->events) {
		AUTO_BUFFER struct buffer note = { 0 };
		TRY(cpus_note_partial_event(event, &cpus, &note));
		if (note.bytes.count)
			message("%s", buffer_text(&note));
		if (event->is_cpu_wide && options->per_thread)
			return error_usage("%s belongs to no thread, so --separate-thread cannot "
					   "be used with it",
					   event->name);
		if (event->is_cpu_wide && !counts_cpus)
			message("%s belongs to no thread, so it is counted for the whole machine",
				event->name);
	}
	return NULL;
}

struct error *count_attach(const struct count_options *options, int command,
			   struct counters *counters, struct watch *watch)
{
	bool counts_cpus = options->scope == SCOPE_CPUS || options->scope == SCOPE_SYSTEM;
	TRY(check_coverage(options, counters->events, counts_cpus));
	if (counts_cpus)
		return attach_cpus(&options->targets, counters);

	if (options->scope == SCOPE_COMMAND)
		TRY(counters_add(counters, (struct count_target){ .tid = command,
								  .cpu = -1,
								  .is_inherited = true,
								  .awaits_exec = true }));
	else
		TRY(attach_tasks(options, counters, watch));
	return counters_add_cpu_wide(counters);
}
