// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The bookkeeping behind wall_clock.h: how many samples each thread has earned and been given, and
 * with which stack the rest are counted. It does not know what records mean.
 */
#pragma once

#include "collector/pipeline/snapshot.h"
#include "collector/pipeline/wall_options.h"

struct thread_account {
	uint32_t tid;
	uint32_t pid;
	uint64_t cgroup; /* 0 if it is not known */
	uint64_t last_record_at;
	struct thread_times times;
	uint64_t counted[RUN_STATES]; /* samples, including those that a pause discarded */

	struct snapshot *snapshot; /* NULL, or taken during its latest wait */
	bool has_cached_key;	   /* the snapshot is of the current wait, and resolves to `key` */
	struct sample_key key;
};

struct wall_ledger {
	struct wall_clock_options options;
	bool is_counting;
	uint64_t now; /* the time of the current record */
	size_t snapshot_bytes;
};

/* The time that the thread has spent in `state` up to now. */
static inline uint64_t wall_ledger_total(const struct wall_ledger *ledger,
					 const struct thread_account *account, enum run_state state)
{
	const struct thread_times *times = &account->times;
	bool is_open = times->state == state && ledger->now > times->since;
	return times->totals[state] + (is_open ? ledger->now - times->since : 0);
}

/* Takes over `snapshot`, which may be NULL, and frees the one that the account had. */
void wall_ledger_keep_snapshot(struct wall_ledger *ledger, struct thread_account *account,
			       struct snapshot *snapshot);

/* Counts a tick of the CPU clock, as many times as the thread's running time has earned. */
MUST_CHECK struct error *wall_ledger_count_tick(struct wall_ledger *ledger,
						struct thread_account *account,
						const struct record *tick);

/* Counts the wait that has just ended, given a sample with its stack, state and length. */
MUST_CHECK struct error *wall_ledger_count_wait(struct wall_ledger *ledger,
						struct thread_account *account,
						const struct record *wait);

/* Counts the thread's current wait up to now, by its snapshot or with no stack. */
MUST_CHECK struct error *wall_ledger_count_open_wait(struct wall_ledger *ledger,
						     struct thread_account *account);

/* Counts what the thread has earned. Unless `is_final`, time that may yet get a stack is left. */
MUST_CHECK struct error *wall_ledger_settle(struct wall_ledger *ledger,
					    struct thread_account *account, bool is_final);
