// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/snapshots/snapshots.h"

#include "libbase/clock.h"

/* A younger wait is likely to end before its snapshot does. */
#define MIN_AGE MILLISECOND

/* Once half of the burst is spent, the rest is kept for waits of this age. */
#define LONG_WAIT (100 * MILLISECOND)

/* Each nanosecond of work is owed this many times, and work stops while the debt is too large. */
enum {
	DEBT_PER_WORK = 10
};

/* That allows a burst of one second, which is enough for some ten thousand threads. */
#define MAX_DEBT (DEBT_PER_WORK * SECOND)

/* Bounds the memory of snapshots on their way through the pipeline. */
#define MAX_BATCH_BYTES (32 * MIB)

void snapshots_init(struct snapshots *snapshots, const struct live_request *request)
{
	*snapshots = (struct snapshots){
		.reader.stack_bytes = request->stack_bytes,
		.reader.wants_kernel_frames = request->pipeline.kernel,
	};
}

void snapshots_deinit(struct snapshots *snapshots)
{
	stack_reader_deinit(&snapshots->reader);
	table_deinit(&snapshots->sleepers);
}

struct error *snapshots_note_state(struct snapshots *snapshots, struct task_ids ids,
				   enum run_state state, uint64_t time)
{
	struct sleeper *sleeper = table_intern(&snapshots->sleepers, &ids.tid);
	TRY_ALLOC(sleeper);
	if (time >= sleeper->since)
		*sleeper = (struct sleeper){ ids.tid, ids.pid, time, state == STATE_BLOCKED };
	return NULL;
}

struct error *snapshots_retake(struct snapshots *snapshots, uint32_t pid)
{
	AUTO_VECTOR pid_vector tids = { 0 };

	TRY(procfs_list_threads(pid, &tids));
	FOR_EACH(tid, &tids)
		TRY(snapshots_note_state(snapshots, (struct task_ids){ pid, *tid }, STATE_BLOCKED,
					 0));
	return NULL;
}

static bool is_due(const struct snapshots *snapshots, const struct sleeper *sleeper, uint64_t now,
		   bool is_final)
{
	uint64_t debt = snapshots->repaid_at - MIN(snapshots->repaid_at, now);
	uint64_t age = now - MIN(now, sleeper->since);

	if (is_final)
		return debt < 2 * MAX_DEBT;
	return debt < MAX_DEBT && age >= (debt < MAX_DEBT / 2 ? MIN_AGE : LONG_WAIT);
}

/* Adds the snapshot's size to *bytes. */
static struct error *take(struct snapshots *snapshots, const struct sleeper *sleeper,
			  struct ring_reader *out, size_t *bytes)
{
	struct record record = { .type = RECORD_SNAPSHOT, .ids = { sleeper->pid, sleeper->tid } };

	TRY(stack_reader_read(&snapshots->reader, out->pipeline, record.ids, &record.snapshot));
	if (!record.snapshot)
		return NULL;
	*bytes += snapshot_size(record.snapshot);
	record.time = clock_now(CLOCK_MONOTONIC);
	return ring_reader_add(out, &record);
}

struct error *snapshots_take(struct snapshots *snapshots, struct ring_reader *out, bool is_final)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	size_t bytes = 0;

	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = snapshots->sleepers.count; index-- && bytes < MAX_BATCH_BYTES;) {
		const struct sleeper sleeper = snapshots->sleepers.items[index];
		if (sleeper.is_asleep && !is_due(snapshots, &sleeper, now, is_final))
			continue;
		table_remove(&snapshots->sleepers, &sleeper.tid);
		if (!sleeper.is_asleep)
			continue;

		uint64_t began = now;
		TRY(take(snapshots, &sleeper, out, &bytes));
		now = clock_now(CLOCK_MONOTONIC);
		snapshots->repaid_at =
			MAX(snapshots->repaid_at, began) + (now - began) * DEBT_PER_WORK;
	}
	if (!snapshots->reader.was_denied)
		return NULL;
	snapshots->reader.was_denied = false;
	return pipeline_add_note(
		out->pipeline,
		"some waits have no stack, because this user may not read those threads "
		"as a debugger would: see kernel.yama.ptrace_scope, and ptrace(2)");
}
