// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stopped_threads.h"

void stopped_threads_deinit(struct stopped_threads *threads)
{
	FOR_EACH(stop, &threads->latest)
		free(stop->snapshot);
	table_deinit(&threads->latest);
}

struct error *stopped_threads_add(struct stopped_threads *threads, const struct thread *thread,
				  struct snapshot *snapshot)
{
	AUTO_FREE struct snapshot *owned = snapshot;
	if (!thread)
		return NULL;

	struct stopped_thread *stop = table_intern(&threads->latest, &thread->tid);
	TRY_ALLOC(stop);
	free(stop->snapshot);
	*stop = (struct stopped_thread){ .tid = thread->tid,
					 .space = address_space_version(thread->process->space),
					 .snapshot = TAKE(owned) };
	return NULL;
}

void stopped_threads_trim(struct stopped_threads *threads, const struct process_table *processes)
{
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = threads->latest.count; index--;) {
		const struct stopped_thread stop = threads->latest.items[index];
		const struct thread *thread = process_table_find(processes, stop.tid);
		if (thread && !thread->exit_time)
			continue;
		free(stop.snapshot);
		table_remove(&threads->latest, &stop.tid);
	}
}

void stopped_threads_replace_stack(struct stopped_threads *threads, const struct thread *thread,
				   uint32_t max_uses, struct sample *sample)
{
	struct stopped_thread *stop = thread ? table_find(&threads->latest, &thread->tid) : NULL;
	if (!stop || sample->mode != MODE_USER || stop->uses >= max_uses ||
	    stop->space != address_space_version(thread->process->space))
		return;

	stop->uses++;
	*sample = (struct sample){ .event = sample->event,
				   .period = sample->period,
				   .source = sample->source,
				   .cgroup = sample->cgroup };
	snapshot_to_sample(stop->snapshot, sample);
}
