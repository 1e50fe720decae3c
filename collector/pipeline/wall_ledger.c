// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/wall_ledger.h"

#include "libbase/clock.h"

/* Past this, further snapshots lose their dumps. */
#define MAX_SNAPSHOT_BYTES (64 * MIB)

/*
 * A wait with no stack so far may still get one, from a snapshot or when it ends. But it must not
 * stay out of the session for long, since the collector may be killed.
 */
#define STACK_TIMEOUT (1500 * MILLISECOND)

/*
 * Ticks do not come at even steps of one thread's running time: each CPU has its own timer, and in
 * a system-wide recording, all threads share it. So the next tick may claim this many samples.
 */
enum {
	MAX_SAMPLES_AWAITING_TICK = 8
};

void wall_ledger_keep_snapshot(struct wall_ledger *ledger, struct thread_account *account,
			       struct snapshot *snapshot)
{
	ledger->snapshot_bytes -= snapshot_size(account->snapshot);
	free(account->snapshot);
	if (snapshot && ledger->snapshot_bytes > MAX_SNAPSHOT_BYTES) {
		snapshot->stack_was_dropped = true;
		snapshot->interpreted_bytes = 0;
		snapshot_shrink(&snapshot, 0);
	}
	ledger->snapshot_bytes += snapshot_size(snapshot);
	account->snapshot = snapshot;
	account->has_cached_key = false;
}

/* Raises the count of `state` to `target`, and returns how many samples to add to the profile. */
static uint64_t claim(const struct wall_ledger *ledger, struct thread_account *account,
		      enum run_state state, uint64_t target)
{
	uint64_t before = account->counted[state];

	account->counted[state] = MAX(before, target);
	return ledger->is_counting ? account->counted[state] - before : 0;
}

static uint64_t claim_time(const struct wall_ledger *ledger, struct thread_account *account,
			   enum run_state state, uint64_t total)
{
	return claim(ledger, account, state,
		     samples_earned(total, ledger->options.interval, account->times.seed));
}

static struct error *count(const struct wall_ledger *ledger, struct record record,
			   enum run_state state, uint64_t samples, struct counted_sample *counted)
{
	*counted = (struct counted_sample){ 0 };
	if (!samples)
		return NULL;
	record.sample.state = state;
	record.sample.repeats = samples - 1;
	record.sample.period = samples * ledger->options.interval;
	return ledger->options.count(ledger->options.context, &record, counted);
}

static struct record empty_sample(const struct wall_ledger *ledger,
				  const struct thread_account *account)
{
	return (struct record){
		.type = RECORD_SAMPLE,
		.cpu = CPU_UNKNOWN,
		.ids = { account->pid, account->tid },
		.time = ledger->now,
		.sample = { .mode = MODE_NO_STACK, .cgroup = account->cgroup },
	};
}

static struct error *count_without_stack(const struct wall_ledger *ledger,
					 struct thread_account *account, enum run_state state,
					 uint64_t total)
{
	uint64_t samples = claim_time(ledger, account, state, total);
	struct counted_sample counted;

	return samples ? count(ledger, empty_sample(ledger, account), state, samples, &counted)
		       : NULL;
}

struct error *wall_ledger_count_tick(struct wall_ledger *ledger, struct thread_account *account,
				     const struct record *tick)
{
	/* Ticks come near whole intervals, so rounding makes nearly all of them count just once. */
	uint64_t interval = ledger->options.interval;
	uint64_t earned =
		(wall_ledger_total(ledger, account, STATE_RUNNING) + interval / 2) / interval;
	struct counted_sample counted;

	/* Otherwise this stack would also be charged with the time in the kernel before it. */
	if (!ledger->options.ticks_in_kernel)
		earned = MIN(earned, account->counted[STATE_RUNNING] + 1);
	return count(ledger, *tick, STATE_RUNNING, claim(ledger, account, STATE_RUNNING, earned),
		     &counted);
}

struct error *wall_ledger_count_wait(struct wall_ledger *ledger, struct thread_account *account,
				     const struct record *wait)
{
	enum run_state state = wait->sample.state;
	uint64_t total = account->times.totals[state];
	struct counted_sample counted;

	/* Anything left from before this wait belongs to one whose stack was lost. */
	TRY(count_without_stack(ledger, account, state, total - MIN(total, wait->sample.period)));

	struct record record = *wait;
	record.sample.wait_began = wait->time - MIN(wait->time, wait->sample.period);
	return count(ledger, record, state, claim_time(ledger, account, state, total), &counted);
}

static bool has_valid_snapshot(const struct thread_account *account)
{
	return account->has_cached_key ||
	       (account->snapshot && account->times.state == STATE_BLOCKED &&
		account->times.since <= account->snapshot->began);
}

/* With thousands of sleeping threads, unwinding each at every flush would be most of our work. */
static struct error *count_snapshot(struct wall_ledger *ledger, struct thread_account *account,
				    uint64_t samples)
{
	if (account->has_cached_key) {
		struct profile_sample sample = { ledger->now, samples * ledger->options.interval,
						 account->key, samples - 1 };
		TRY(timeline_link(ledger->options.timeline, &sample));
		return timeline_count(ledger->options.timeline, &sample);
	}

	struct record record = empty_sample(ledger, account);
	struct counted_sample counted;
	snapshot_to_sample(account->snapshot, &record.sample);
	record.sample.wait_began = account->times.since;
	TRY(count(ledger, record, STATE_BLOCKED, samples, &counted));
	if (!counted.is_repeatable)
		return NULL;

	account->has_cached_key = true;
	account->key = counted.key;
	ledger->snapshot_bytes -= snapshot_size(account->snapshot);
	snapshot_shrink(&account->snapshot, counted.used_stack_bytes);
	ledger->snapshot_bytes += snapshot_size(account->snapshot);
	return NULL;
}

struct error *wall_ledger_count_open_wait(struct wall_ledger *ledger,
					  struct thread_account *account)
{
	enum run_state state = account->times.state;
	uint64_t total = wall_ledger_total(ledger, account, state);
	if (!has_valid_snapshot(account))
		return count_without_stack(ledger, account, state, total);

	uint64_t samples = claim_time(ledger, account, state, total);
	return samples ? count_snapshot(ledger, account, samples) : NULL;
}

struct error *wall_ledger_settle(struct wall_ledger *ledger, struct thread_account *account,
				 bool is_final)
{
	/* It has slept since an earlier checkpoint, as most threads have. */
	if (account->has_cached_key && !is_final)
		return wall_ledger_count_open_wait(ledger, account);

	const struct thread_times *times = &account->times;
	uint64_t awaiting_tick = ledger->options.ticks_in_kernel ? MAX_SAMPLES_AWAITING_TICK : 1;
	uint64_t deferred = is_final ? 0 : awaiting_tick * ledger->options.interval;
	uint64_t running = wall_ledger_total(ledger, account, STATE_RUNNING);

	TRY(count_without_stack(ledger, account, STATE_RUNNING, running - MIN(running, deferred)));

	bool is_waiting = times->state == STATE_PREEMPTED || times->state == STATE_BLOCKED;
	bool is_due = is_final || has_valid_snapshot(account) ||
		      ledger->now > times->since + STACK_TIMEOUT;

	/* BPF takes the stack of a thread that has been woken only once the thread has a CPU. */
	if (ledger->options.has_thread_times && times->state == STATE_PREEMPTED && !is_due)
		return NULL;
	for (enum run_state state = STATE_PREEMPTED; state <= STATE_BLOCKED; state++)
		TRY(count_without_stack(ledger, account, state, times->totals[state]));
	return is_waiting && is_due ? wall_ledger_count_open_wait(ledger, account) : NULL;
}
