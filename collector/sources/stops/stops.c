// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/stops/stops.h"

#include <inttypes.h>
#include <pthread.h>

#include "collector/pipeline/snapshot.h"
#include "collector/sources/source.h"
#include "collector/sources/stops/tracer.h"
#include "libbase/clock.h"
#include "libstack/runtimes/runtime.h"

/* Stops past this are dropped until the pipeline has caught up. */
#define MAX_QUEUED_BYTES (32 * MIB)

struct traced_process {
	uint32_t pid;
	struct tracer *tracer;
};

struct stop_queue {
	VECTOR(struct record) records;
	size_t bytes;
	struct error *problem; /* the first one */
};

struct stops {
	struct stops_options options;
	uint64_t rate;
	const char *language; /* of the latest process */
	const char *noted_language;
	TABLE(uint32_t, struct traced_process) processes;

	pthread_mutex_t lock;
	struct stop_queue queue; /* the tracers fill it, under the lock */
};

static void stop_queue_deinit(struct stop_queue *queue)
{
	FOR_EACH(record, &queue->records)
		free(record->snapshot);
	vector_deinit(&queue->records);
	error_destroy(queue->problem);
}

struct error *stops_create(struct stops_options options, struct stops **stops)
{
	*stops = malloc(sizeof(**stops));
	TRY_ALLOC(*stops);
	**stops = (struct stops){ .options = options,
				  .rate = MIN(MAX(options.samples_per_second, 1),
					      MAX_STOPS_PER_SECOND),
				  .lock = PTHREAD_MUTEX_INITIALIZER };
	tracer_prepare_signals();
	return NULL;
}

void stops_destroy(struct stops *stops)
{
	if (!stops)
		return;
	FOR_EACH(process, &stops->processes)
		tracer_destroy(process->tracer);
	table_deinit(&stops->processes);
	stop_queue_deinit(&stops->queue);
	pthread_mutex_destroy(&stops->lock);
	free(stops);
}

double stops_samples_per_stop(const struct stops *stops)
{
	return (double)stops->options.samples_per_second / (double)stops->rate;
}

static void on_problem(void *context, struct error *problem)
{
	struct stops *stops = context;

	pthread_mutex_lock(&stops->lock);
	stops->queue.problem = error_first(stops->queue.problem, problem);
	pthread_mutex_unlock(&stops->lock);
}

static void on_stop(void *context, struct task_ids ids, struct snapshot *snapshot)
{
	struct stops *stops = context;
	struct stop_queue *queue = &stops->queue;
	AUTO_FREE struct snapshot *owned = snapshot;

	/* A time that is read under the lock is later than any that the pipeline has passed. */
	pthread_mutex_lock(&stops->lock);
	struct error *err = vector_reserve(&queue->records, 1);
	if (!err && queue->bytes < MAX_QUEUED_BYTES) {
		queue->bytes += snapshot_size(snapshot);
		queue->records.items[queue->records.count++] =
			(struct record){ .type = RECORD_STOP,
					 .ids = ids,
					 .time = clock_now(CLOCK_MONOTONIC),
					 .snapshot = TAKE(owned) };
	}
	queue->problem = error_first(queue->problem, err);
	pthread_mutex_unlock(&stops->lock);
}

static void remove_process(struct stops *stops, uint32_t pid)
{
	const struct traced_process *process = table_find(&stops->processes, &pid);
	if (process)
		tracer_destroy(process->tracer);
	table_remove(&stops->processes, &pid);
}

static struct error *note_method(struct stops *stops, struct pipeline *pipeline)
{
	AUTO_BUFFER struct buffer note = { 0 };

	stops->noted_language = stops->language;
	buffer_printf(&note,
		      "running %s threads were sampled by stopping them %" PRIu64
		      " times a second, and each sample has the stack of the latest stop",
		      stops->language, stops->rate);
	if (stops->options.samples_kernel)
		buffer_printf(&note, "; samples in the kernel have no %s frames", stops->language);
	if (stops->options.is_wall)
		buffer_put_text(&note, "; the stops count as blocked time");
	TRY(buffer_check(&note));
	return pipeline_add_note(pipeline, buffer_text(&note));
}

struct error *stops_add_process(struct stops *stops, const struct interpreter_process *process)
{
	const struct interpreter *interpreter = process->instance->runtime->interpreter;
	const struct tracer_options options = {
		.pid = process->ids.pid,
		.program = process->program,
		.period = SECOND / stops->rate,
		.max_stack_bytes = stops->options.stack_bytes ? stops->options.stack_bytes
							      : BPF_STACK_MAX_BYTES,
		.is_enabled = stops->options.is_enabled,
		.on_stop = on_stop,
		.on_problem = on_problem,
		.context = stops,
	};
	const struct traced_process *known = table_find(&stops->processes, &options.pid);
	if (known && !process->is_new && tracer_has_blocked_stop(known->tracer))
		on_problem(stops, error_new("a thread blocks SIGURG, by which it is stopped"));
	if (!options.program || (known && !process->is_new))
		return NULL;

	struct frame_reader *frames;
	struct traced_process traced = { .pid = options.pid };
	remove_process(stops, options.pid);
	TRY(interpreter->create_reader(process->instance, &frames));
	struct error *problem = tracer_create(&options, frames, &traced.tracer);
	if (problem) {
		on_problem(stops, problem);
		return NULL;
	}
	if (!table_append(&stops->processes, &traced)) {
		tracer_destroy(traced.tracer);
		return error_no_memory();
	}
	stops->language = interpreter->language;
	return NULL;
}

void stops_set_enabled(struct stops *stops, bool is_enabled)
{
	stops->options.is_enabled = is_enabled;
	FOR_EACH(process, &stops->processes)
		tracer_set_enabled(process->tracer, is_enabled);
}

struct error *stops_read(struct stops *stops, struct pipeline *pipeline,
			 struct error *(*add)(void *context, struct record *record), void *context)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = stops->processes.count; index--;) {
		if (tracer_has_ended(stops->processes.items[index].tracer))
			remove_process(stops, stops->processes.items[index].pid);
	}

	pthread_mutex_lock(&stops->lock);
	CLEANUP(stop_queue_deinit) struct stop_queue queue = stops->queue;
	stops->queue = (struct stop_queue){ 0 };
	pthread_mutex_unlock(&stops->lock);

	FOR_EACH(queued, &queue.records) {
		struct record record = *queued;
		queued->snapshot = NULL;
		TRY(add(context, &record));
	}
	if (queue.records.count && stops->noted_language != stops->language)
		TRY(note_method(stops, pipeline));
	return pipeline_note_problem(
		pipeline, error_context(TAKE(queue.problem),
					"some running threads have no interpreted frames"));
}
