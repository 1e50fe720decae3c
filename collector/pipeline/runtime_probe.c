// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens the language runtimes in processes once their images are loaded, and notes what fails. */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/pipeline.h"
#include "libbase/clock.h"
#include "libstack/runtimes/runtimes.h"

/* While its samples lack their frames, the source is reminded of a process this often. */
#define REMINDER_INTERVAL (200 * MILLISECOND)

/* A sample can catch an interpreter in the middle of a call, but not this many times in a row. */
enum {
	MAX_INVALID_STACKS = 32
};

static struct error *notify_source(struct pipeline *pipeline, const struct thread *thread,
				   const struct runtime_instance *instance, bool is_new)
{
	const struct interpreter_options *options = &pipeline->options.interpreters;
	const struct process *process = thread->process;
	const struct interpreter_process notice = {
		{ process->pid, thread->tid }, process->program, instance, is_new
	};

	process->runtimes->notified_at = clock_now(CLOCK_MONOTONIC);
	return options->on_process ? options->on_process(options->context, &notice) : NULL;
}

struct error *pipeline_open_runtimes(struct pipeline *pipeline, const struct thread *thread,
				     struct image **awaited)
{
	struct process_runtimes *runtimes = thread->process->runtimes;

	runtimes->memory.tid = thread->tid;
	runtimes->may_have_instance = false;
	for (size_t i = 0; i < runtimes->count; i++) {
		struct runtime_candidate *candidate = &runtimes->candidates[i];
		struct image *image = candidate->mapping->image;

		if (!candidate->is_examined && image_is_loaded(image)) {
			TRY(pipeline_note_problem(
				pipeline, runtimes_examine(runtimes, candidate,
							   pipeline_wants_stacks(pipeline))));
			if (candidate->instance && candidate->instance->runtime->interpreter)
				TRY(notify_source(pipeline, thread, candidate->instance, true));
		}
		if (!candidate->is_examined && candidate->is_likely)
			*awaited = image;
		runtimes->may_have_instance |= candidate->instance || !candidate->is_examined;
	}
	return NULL;
}

struct function_table *pipeline_functions(struct pipeline *pipeline)
{
	return &pipeline->resolver->interleaver.frames.functions;
}

struct error *pipeline_read_interpreted(struct pipeline *pipeline, struct task_ids ids,
					const struct off_cpu_thread *thread, struct buffer *out)
{
	const struct process_entry *entry = table_find(&pipeline->processes.processes, &ids.pid);
	struct process_runtimes *runtimes = entry ? entry->process->runtimes : NULL;
	struct runtime_instance *instance = runtimes_find_interpreter(runtimes);
	if (!runtimes || !instance)
		return NULL;

	runtimes->memory.tid = ids.tid;
	return instance->runtime->interpreter->read(instance, &runtimes->memory.memory, thread,
						    out);
}

/* Reading the page maps it, so that the next sample can. */
static void touch_absent_page(struct process_runtimes *runtimes, struct cursor captured)
{
	const struct interpreted_stack *stack = cursor_bytes(&captured, sizeof(*stack));
	struct remote_memory *memory = &runtimes->memory.memory;
	uint8_t byte;

	if (stack && stack->absent_address)
		memory->read(memory, (struct runtime_addr){ stack->absent_address }, &byte,
			     sizeof(byte));
}

static struct error *check_interpreter(struct pipeline *pipeline, const struct record *record,
				       const struct thread *thread, enum interleave_outcome outcome)
{
	struct process_runtimes *runtimes = thread->process->runtimes;
	struct runtime_instance *instance = runtimes_find_interpreter(runtimes);
	const char *language = instance->runtime->interpreter->language;
	const char *advice = pipeline->options.interpreters.advice;

	touch_absent_page(runtimes, record->sample.interpreted);
	if (outcome == INTERLEAVE_DONE) {
		runtimes->invalid_stacks = 0;
		pipeline->session.totals.interpreted += record->sample.repeats + 1;
		pipeline->session.totals.interpreted_pattern =
			instance->runtime->interpreter->name_pattern;
		return NULL;
	}
	if (advice && !record->sample.interpreted.left) {
		if (runtimes->has_advised)
			return NULL;
		runtimes->has_advised = true;
		return pipeline_note_problem(
			pipeline,
			error_new("running %s functions are not shown: %s", language, advice));
	}

	pipeline_add_stat(pipeline, STAT_NOT_INTERPRETED, record->sample.repeats + 1);
	if (outcome == INTERLEAVE_INVALID && ++runtimes->invalid_stacks == MAX_INVALID_STACKS)
		return pipeline_note_problem(
			pipeline,
			error_new("%s functions are missing from the stacks of %s, because "
				  "its frames in memory fail hotbin's checks",
				  language,
				  thread->process->program ? thread->process->program
							   : thread->comm));
	return clock_now(CLOCK_MONOTONIC) < runtimes->notified_at + REMINDER_INTERVAL
		       ? NULL
		       : notify_source(pipeline, thread, instance, false);
}

struct error *pipeline_check_runtimes(struct pipeline *pipeline, const struct record *record,
				      const struct thread *thread,
				      const struct resolved_sample *resolved)
{
	const struct process_runtimes *runtimes = thread->process->runtimes;

	for (size_t i = 0; i < runtimes->count; i++) {
		struct runtime_instance *instance = runtimes->candidates[i].instance;
		if (instance)
			TRY(pipeline_note_problem(pipeline, TAKE(instance->problem)));
	}
	return resolved->interpreted == INTERLEAVE_NOT_NEEDED
		       ? NULL
		       : check_interpreter(pipeline, record, thread, resolved->interpreted);
}
