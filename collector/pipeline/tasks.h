// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the thread that a sample belongs to, and its task in the profile. */
#pragma once

#include "collector/pipeline/ordered_events.h"
#include "libbase/users.h"
#include "libmaps/cgroups.h"
#include "libsession/profile.h"

struct cached_task {
	struct task_key {
		uint64_t version; /* of a thread */
		uint64_t cgroup;
	} key;
	task_id task;
};

struct primary_event {
	struct source_key {
		uint64_t version;
		uint32_t cpu;
		uint32_t event;
	} key;
	uint64_t source;
};

struct tasks {
	struct profile *profile;
	struct process_table *processes;
	const struct ordered_events *queue;
	bool has_hidden_tasks; /* all tasks outside our pid namespace have the id 0 */

	struct cgroups cgroups;
	struct users users;
	TABLE(struct task_key, struct cached_task) known;
	TABLE(struct source_key, struct primary_event) sources;
};

/* The arguments must outlive it. */
void tasks_init(struct tasks *tasks, struct profile *profile, struct process_table *processes,
		const struct ordered_events *queue);
void tasks_deinit(struct tasks *tasks);

MUST_CHECK struct error *tasks_find_thread(struct tasks *tasks, const struct record *sample,
					   struct thread **thread);
MUST_CHECK struct error *tasks_define(struct tasks *tasks, const struct record *sample,
				      const struct thread *thread, task_id *id);

/*
 * A thread that starts during the attach can inherit an event and also get one of its own. The
 * event that delivers a sample first is used, and the other event's samples are duplicates.
 */
MUST_CHECK struct error *tasks_is_duplicate(struct tasks *tasks, const struct record *sample,
					    const struct thread *thread, bool *is_duplicate);

/* Clears the cached task ids. Call it periodically, and when the profile is replaced. */
void tasks_reset(struct tasks *tasks);
