// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Decides which sleeping threads to take snapshots of, and gives those to the pipeline. Each wait
 * gets at most one. After a first burst they take at most a tenth of a CPU, and long waits go
 * first.
 */
#pragma once

#include "collector/sources/rings/reader.h"
#include "collector/sources/snapshots/sleeping_stack.h"

struct sleeper {
	uint32_t tid;
	uint32_t pid;
	uint64_t since;
	bool is_asleep;
};

struct snapshots {
	struct stack_reader reader;
	TABLE(uint32_t,
	      struct sleeper) sleepers; /* threads that changed state since their snapshot */
	uint64_t repaid_at; /* when the time that snapshots took will have been made up for */
};

void snapshots_init(struct snapshots *snapshots, const struct live_request *request);

/* Takes all zeroes too. */
void snapshots_deinit(struct snapshots *snapshots);

/* Notes that a thread entered `state` at `time`. Calls need not be in time order. */
MUST_CHECK struct error *snapshots_note_state(struct snapshots *snapshots, struct task_ids ids,
					      enum run_state state, uint64_t time);

/* For a process whose interpreter has just been found, so that its snapshots lack those frames. */
MUST_CHECK struct error *snapshots_retake(struct snapshots *snapshots, uint32_t pid);

/* Takes those that are due. With `is_final`, no wait is too short. */
MUST_CHECK struct error *snapshots_take(struct snapshots *snapshots, struct ring_reader *out,
					bool is_final);
