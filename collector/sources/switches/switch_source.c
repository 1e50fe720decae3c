// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/switches/switch_source.h"

#include "collector/sources/rings/live.h"
#include "collector/sources/snapshots/snapshots.h"
#include "collector/sources/switches/thread_scan.h"
#include "libbase/clock.h"

struct switches {
	struct live_source live;
	struct snapshots snapshots;
	uint32_t command_pid; /* 0 once the command has started */
	bool is_enabled;
	bool has_lost_records; /* since the last scan */
};

static bool accepts(const struct source_request *request)
{
	return request->live && run_metadata_wall_interval(request->live->metadata);
}

static struct error *add_thread(void *context, struct task_ids ids, enum run_state state,
				uint64_t time)
{
	struct switches *switches = context;
	struct record record = {
		.type = RECORD_THREAD_SEEN, .ids = ids, .time = time, .state = state
	};

	TRY(snapshots_note_state(&switches->snapshots, ids, state, time));
	return ring_reader_add(&switches->live.reader, &record);
}

static struct error *add_loss(struct switches *switches, uint64_t time)
{
	struct record record = { .type = RECORD_CHECKPOINT,
				 .time = time,
				 .checkpoint = CHECKPOINT_SWITCHES_LOST };

	switches->has_lost_records = true;
	TRY(ring_reader_add(&switches->live.reader, &record));
	return pipeline_add_note(
		switches->live.source.pipeline,
		"records of context switches were lost, so some time may be under the wrong state");
}

static struct error *on_record(void *context, struct record *record)
{
	struct switches *switches = context;

	switch (record->type) {
	case RECORD_SWITCH:
		return record->ids.tid ? snapshots_note_state(&switches->snapshots, record->ids,
							      record->state, record->time)
				       : NULL;
	case RECORD_EXEC:
		if (!switches->command_pid || record->ids.pid != switches->command_pid)
			return NULL;
		switches->command_pid = 0;
		return add_thread(switches, record->ids, STATE_RUNNING, record->time + 1);
	case RECORD_LOST_SAMPLES:
	case RECORD_GAP_END:
		return add_loss(switches, record->time);
	default:
		return NULL;
	}
}

static struct error *take_snapshots(void *context)
{
	struct switches *switches = context;
	return switches->is_enabled
		       ? snapshots_take(&switches->snapshots, &switches->live.reader, false)
		       : NULL;
}

static struct error *on_interpreter(void *context, const struct interpreter_process *process)
{
	struct switches *switches = context;
	return process->is_new ? snapshots_retake(&switches->snapshots, process->ids.pid) : NULL;
}

/* Switch records tell only of changes, so /proc has to say where each thread starts from. */
static struct error *scan_threads(struct switches *switches)
{
	struct live_source *live = &switches->live;

	TRY(live_source_add_checkpoint(live, CHECKPOINT_SCAN_BEGIN));
	TRY(live_source_catch_up(live)); /* so that the pipeline knows of every process */
	switches->has_lost_records = false;
	TRY(thread_scan(live->request.targets, live->source.pipeline, add_thread, switches));
	return live_source_add_checkpoint(live, CHECKPOINT_SCAN_END);
}

static struct error *resume(struct switches *switches)
{
	if (!switches->command_pid)
		TRY(scan_threads(switches));
	switches->is_enabled = true;
	return live_source_add_checkpoint(&switches->live, CHECKPOINT_RESUME);
}

static struct error *open_switches(struct source *source, const struct source_request *request)
{
	struct switches *switches = (struct switches *)source;
	const struct live_request *live = request->live;
	const struct live_source_options options = {
		.reports_switches = true,
		.hooks = { .on_record = on_record,
			   .add_records = take_snapshots,
			   .on_interpreter = on_interpreter,
			   .context = switches },
	};

	snapshots_init(&switches->snapshots, live);
	TRY(stack_reader_load_kernel(&switches->snapshots.reader));
	switches->command_pid =
		targets_are_running(live->targets) ? 0 : (uint32_t)live->command_pid;
	TRY(live_source_open(&switches->live, request, options));
	return live->starts_enabled ? resume(switches) : NULL;
}

static struct error *add_checkpoint(struct switches *switches, enum checkpoint_kind kind)
{
	struct ring_reader *reader = &switches->live.reader;

	if (kind != CHECKPOINT_FLUSH) {
		TRY(ring_reader_read(reader));
		TRY(snapshots_take(&switches->snapshots, reader, true));
	}
	return live_source_add_checkpoint(&switches->live, kind);
}

static struct error *set_enabled(struct source *source, bool is_enabled)
{
	struct switches *switches = (struct switches *)source;

	if (is_enabled) {
		TRY(live_source_set_enabled(source, true));
		return resume(switches);
	}
	if (switches->is_enabled) {
		TRY(add_checkpoint(switches, CHECKPOINT_PAUSE));
		TRY(live_source_add_checkpoint(&switches->live, CHECKPOINT_SWITCHES_LOST));
	}
	switches->is_enabled = false;
	return live_source_set_enabled(source, false);
}

static struct error *sync_switches(struct source *source, enum sync_reason reason)
{
	struct switches *switches = (struct switches *)source;

	/* No record tells of a thread that joins or leaves a cgroup. */
	if (switches->is_enabled &&
	    (switches->has_lost_records || switches->live.request.targets->cgroup))
		TRY(scan_threads(switches));
	TRY(add_checkpoint(switches,
			   reason == SYNC_FLUSH ? CHECKPOINT_FLUSH : CHECKPOINT_END_OF_FILE));
	TRY(live_source_catch_up(&switches->live));
	return live_source_sync(source, reason);
}

static void close_switches(struct source *source)
{
	live_source_close(source);
	snapshots_deinit(&((struct switches *)source)->snapshots);
}

const struct source_type switch_source = {
	.size = sizeof(struct switches),
	.accepts = accepts,
	.open = open_switches,
	.read = live_source_read,
	.finish = live_source_finish,
	.close = close_switches,
	.begin = live_source_begin,
	.set_enabled = set_enabled,
	.add_cpu = live_source_add_cpu,
	.sync = sync_switches,
	.print_diagnostics = live_source_print_diagnostics,
};
