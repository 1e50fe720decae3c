// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stopped_threads.h"

/*
 * Either timer gives nothing when it finds the thread in the kernel, so samples and stops drift
 * apart by chance. A thread can save the credit of this many stops, and starts with a part of it.
 */
enum {
	MAX_SAVED_STOPS = 32,
	FIRST_SAVED_STOPS = 4,
};

void stopped_threads_deinit(struct stopped_threads *threads)
{
	FOR_EACH(stop, &threads->latest)
		free(stop->snapshot);
	table_deinit(&threads->latest);
}

struct error *stopped_threads_add(struct stopped_threads *threads, struct task_ids ids,
				  struct snapshot *snapshot, double samples_per_stop)
{
	AUTO_FREE struct snapshot *owned = snapshot;
	struct stopped_thread *stop = table_intern(&threads->latest, &ids.tid);
	TRY_ALLOC(stop);

	double earned = samples_per_stop * (stop->pid ? 1 : FIRST_SAVED_STOPS);
	stop->pid = ids.pid;
	stop->credit = MIN(stop->credit + earned, samples_per_stop * MAX_SAVED_STOPS);
	free(stop->snapshot);
	stop->snapshot = TAKE(owned);
	return NULL;
}

void stopped_threads_invalidate(struct stopped_threads *threads, uint32_t pid)
{
	FOR_EACH(stop, &threads->latest) {
		if (stop->pid == pid)
			free(TAKE(stop->snapshot));
	}
}

void stopped_threads_remove(struct stopped_threads *threads, uint32_t tid)
{
	struct stopped_thread *stop = table_find(&threads->latest, &tid);
	if (stop)
		free(stop->snapshot);
	table_remove(&threads->latest, &tid);
}

void stopped_threads_trim(struct stopped_threads *threads, const struct process_table *processes)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = threads->latest.count; index--;) {
		uint32_t tid = threads->latest.items[index].tid;
		if (!process_table_find(processes, tid))
			stopped_threads_remove(threads, tid);
	}
}

void stopped_threads_replace_stack(struct stopped_threads *threads, uint32_t tid,
				   struct sample *sample)
{
	struct stopped_thread *stop = table_find(&threads->latest, &tid);
	if (!stop || sample->mode != MODE_USER || stop->credit < 1)
		return;

	stop->credit--;
	if (!stop->snapshot)
		return;
	*sample = (struct sample){ .event = sample->event,
				   .period = sample->period,
				   .source = sample->source,
				   .cgroup = sample->cgroup };
	snapshot_to_sample(stop->snapshot, sample);
}
