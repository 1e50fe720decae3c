// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/bpf_source.h"

#include "collector/sources/bpf/decode.h"
#include "collector/sources/bpf/programs.h"
#include "collector/sources/bpf/pythons.h"
#include "collector/sources/bpf/record_ring.h"
#include "collector/sources/bpf/request.h"
#include "collector/sources/bpf/settings.h"
#include "collector/sources/bpf/thread_poll.h"
#include "collector/sources/rings/live.h"
#include "collector/sources/rings/sizing.h"
#include "libbase/message.h"

/* More than any record can take, apart from the wanted part of a stack. */
#define MAX_RECORD_OVERHEAD (128 * KIB)

struct bpf_capture {
	struct live_source live;
	struct capture_settings settings;
	struct programs *programs;
	struct programs_handles handles;
	struct sample_program program;
	struct record_ring ring;
	struct pythons pythons;

	/* For wall-clock time. */
	struct thread_poll poll;
	struct snapshots snapshots;
	struct capture_counters reported;
	bool is_enabled;
};

/* The kernel writes a sample of its own only where the program had no room for the stack. */
static struct error *on_perf_record(void *context, struct record *record)
{
	(void)context;
	if (record->type == RECORD_SAMPLE)
		record->sample.has_stack = record->sample.stack_was_dropped = true;
	return NULL;
}

static struct error *report_counters(struct bpf_capture *capture)
{
	const struct capture_counters now = *capture->handles.counters;
	const struct capture_counters before = capture->reported;
	struct ring_reader *reader = &capture->live.reader;
	struct record loss = { .type = RECORD_LOST_SAMPLES,
			       .loss.count = now.dropped_stacks - before.dropped_stacks };

	capture->reported = now;
	if (loss.loss.count)
		TRY(ring_reader_add(reader, &loss));
	if (now.ignored_threads == before.ignored_threads)
		return NULL;
	return pipeline_note_problem(
		reader->pipeline,
		error_new("some threads are missing, because BPF follows at most %d at a time; "
			  "--capture=perf has no such limit",
			  CAPTURE_MAX_THREADS));
}

static struct error *read_ring(void *context)
{
	struct bpf_capture *capture = context;
	struct decoded_records records;

	for (struct cursor bytes; record_ring_read(&capture->ring, &bytes);) {
		if (((const struct capture_header *)bytes.at)->kind == CAPTURE_FUNCTION) {
			TRY(pythons_define(&capture->pythons, capture->live.source.pipeline,
					   bytes));
			continue;
		}
		if (!capture_decode(&capture->live.sampler.decoder, bytes, &records))
			return error_new("the BPF program wrote a record that cannot be decoded");
		for (size_t i = 0; i < records.count; i++)
			TRY(ring_reader_add(&capture->live.reader, &records.items[i]));
	}
	return report_counters(capture);
}

static void release_ring(void *context, uint64_t time)
{
	struct bpf_capture *capture = context;
	record_ring_release(&capture->ring, time - capture->live.sampler.decoder.time_offset);
}

static struct error *on_interpreter(void *context, const struct interpreter_process *process)
{
	struct bpf_capture *capture = context;

	if (capture->settings.interval && process->is_new)
		TRY(snapshots_retake(&capture->snapshots, process->ids.pid));
	return pythons_add(&capture->pythons, process);
}

static struct error *load(struct bpf_capture *capture, const struct live_request *request)
{
	uint64_t rate = sizing_samples_per_second(request->events) * request->cpus->count;
	struct programs_options options = { .ring_bytes = record_ring_size_for(rate),
					    .roots = &request->targets->pids };

	TRY(bpf_source_check(request));
	TRY(programs_check_kernel());
	snapshots_init(&capture->snapshots, request);
	if (run_metadata_wall_interval(request->metadata))
		TRY(stack_reader_load_kernel(&capture->snapshots.reader));
	TRY(capture_settings_init(&capture->settings, request, &capture->snapshots.reader.kernel));
	options.settings = capture->settings;
	TRY(programs_load(&options, &capture->programs));

	capture->handles = programs_get_handles(capture->programs);
	capture->program = (struct sample_program){ capture->handles.event_program_fd,
						    capture->handles.ring_fd };
	capture->pythons =
		(struct pythons){ capture->handles.pythons_fd, .shared = capture->handles.python };
	capture->poll.map_fd = capture->handles.threads_fd;
	*capture->handles.is_paused = true;
	return record_ring_open(&capture->ring, capture->handles.ring_fd, options.ring_bytes,
				capture->settings.max_stack_bytes + MAX_RECORD_OVERHEAD);
}

/* The second poll shows which threads slept throughout their snapshots. */
static struct error *add_checkpoint(struct bpf_capture *capture, enum checkpoint_kind kind)
{
	struct ring_reader *reader = &capture->live.reader;

	if (capture->settings.targets == TARGETS_CGROUP)
		TRY(programs_scan_tasks(capture->programs));
	TRY(thread_poll_read(&capture->poll, reader, &capture->snapshots));
	if (capture->is_enabled && capture->snapshots.sleepers.count) {
		TRY(snapshots_take(&capture->snapshots, reader, kind != CHECKPOINT_FLUSH));
		TRY(thread_poll_read(&capture->poll, reader, &capture->snapshots));
	}
	return live_source_add_checkpoint(&capture->live, kind);
}

static struct error *set_counting(struct bpf_capture *capture, bool is_enabled)
{
	if (!capture->settings.interval || is_enabled == capture->is_enabled)
		return NULL;

	/* Waits need their stacks for all of the time that counts. */
	*capture->handles.is_paused = false;
	TRY(add_checkpoint(capture, is_enabled ? CHECKPOINT_RESUME : CHECKPOINT_PAUSE));
	*capture->handles.is_paused = !is_enabled;
	capture->is_enabled = is_enabled;
	return NULL;
}

static struct error *open_capture(struct source *source, const struct source_request *request)
{
	struct bpf_capture *capture = (struct bpf_capture *)source;
	const struct live_request *live = request->live;

	struct error *err = load(capture, live);
	if (err)
		return bpf_source_decline(source, live, err);

	const struct live_source_options options = {
		.program = &capture->program,
		.program_stack_bytes = capture->settings.max_stack_bytes,
		.hooks = { on_perf_record, read_ring, release_ring, on_interpreter, capture },
	};
	live->metadata->run.flags |= RUN_BPF;
	TRY(live_source_open(&capture->live, request, options));

	/*
	 * A scan can miss the child of a thread that it has not reached yet, so a second one
	 * follows.
	 */
	for (int scans = 0;
	     capture->settings.interval && targets_are_running(live->targets) && scans < 2; scans++)
		TRY(programs_scan_tasks(capture->programs));
	if (capture->settings.interval && !capture->settings.scheduler_start)
		TRY(pipeline_add_note(source->pipeline,
				      "waits have no kernel frames, because the kernel hides its "
				      "addresses from this user"));
	return set_counting(capture, live->starts_enabled);
}

static struct error *set_enabled(struct source *source, bool is_enabled)
{
	TRY(live_source_set_enabled(source, is_enabled));
	return set_counting((struct bpf_capture *)source, is_enabled);
}

static struct error *sync_capture(struct source *source, enum sync_reason reason)
{
	struct bpf_capture *capture = (struct bpf_capture *)source;

	if (capture->settings.interval) {
		TRY(add_checkpoint(capture, reason == SYNC_FLUSH ? CHECKPOINT_FLUSH
								 : CHECKPOINT_END_OF_FILE));
		TRY(live_source_catch_up(&capture->live));
	}
	return live_source_sync(source, reason);
}

static void print_diagnostics(const struct source *source)
{
	const struct bpf_capture *capture = (const struct bpf_capture *)source;

	live_source_print_diagnostics(source);
	message("capture: bpf, with one ring of %zu KiB", capture->ring.size / KIB);
	message("copies of the stack: up to %u bytes", capture->settings.max_stack_bytes);
}

static void close_capture(struct source *source)
{
	struct bpf_capture *capture = (struct bpf_capture *)source;

	live_source_close(source);
	snapshots_deinit(&capture->snapshots);
	record_ring_close(&capture->ring);
	programs_destroy(capture->programs);
}

const struct source_type bpf_source = {
	.size = sizeof(struct bpf_capture),
	.accepts = bpf_source_accepts,
	.open = open_capture,
	.read = live_source_read,
	.finish = live_source_finish,
	.close = close_capture,
	.begin = live_source_begin,
	.set_enabled = set_enabled,
	.add_cpu = live_source_add_cpu,
	.sync = sync_capture,
	.print_diagnostics = print_diagnostics,
};
