// SPDX-License-Identifier: GPL-3.0-or-later
/* Follows each thread from state to state, and tells the ledger when there is time to count. */
#include "collector/pipeline/wall_clock.h"

#include "collector/pipeline/wall_ledger.h"
#include "libbase/clock.h"

/*
 * A thread switches a few more times after its PERF_RECORD_EXIT. Its account stays until it has
 * been quiet for this long, so that those records do not start a new one.
 */
#define ENDED_ACCOUNT_TIMEOUT (5 * SECOND)

struct wall_clock {
	struct wall_ledger ledger;
	TABLE(uint32_t, struct thread_account) accounts;
	uint64_t settled_at;
	uint64_t scan_began;
};

struct wall_clock *wall_clock_create(struct wall_clock_options options)
{
	struct wall_clock *wall = calloc(1, sizeof(*wall));
	if (wall)
		wall->ledger.options = options;
	return wall;
}

void wall_clock_destroy(struct wall_clock *wall)
{
	if (!wall)
		return;
	FOR_EACH(account, &wall->accounts)
		free(account->snapshot);
	table_deinit(&wall->accounts);
	free(wall);
}

void wall_clock_reset(struct wall_clock *wall)
{
	FOR_EACH(account, &wall->accounts)
		account->has_cached_key = false;
}

static bool has_ended(const struct thread_account *account)
{
	return account->times.state == STATE_NONE;
}

static struct thread_account *find_live(const struct wall_clock *wall, uint32_t tid)
{
	struct thread_account *account = table_find(&wall->accounts, &tid);
	return account && !has_ended(account) ? account : NULL;
}

static struct error *end_thread(struct wall_clock *wall, struct thread_account *account)
{
	if (!account || has_ended(account))
		return NULL;
	TRY(wall_ledger_settle(&wall->ledger, account, true));
	wall_ledger_keep_snapshot(&wall->ledger, account, NULL);
	account->times.state = STATE_NONE;
	account->last_record_at = wall->ledger.now;
	return NULL;
}

/* Whatever thread had that id ends here. The new account counts as ended until it has a state. */
static struct error *open_account(struct wall_clock *wall, struct task_ids ids,
				  struct thread_account **account)
{
	*account = table_intern(&wall->accounts, &ids.tid);
	TRY_ALLOC(*account);
	TRY(end_thread(wall, *account));
	**account = (struct thread_account){ ids.tid, ids.pid, .last_record_at = wall->ledger.now };
	return NULL;
}

/* Switch records do not name the cgroup, and a thread that only sleeps has no tick that would. */
static struct error *look_up_cgroup(const struct wall_clock *wall, struct thread_account *account)
{
	struct cgroups *cgroups = wall->ledger.options.cgroups;
	return cgroups ? cgroups_find_of_thread(cgroups, account->tid, &account->cgroup) : NULL;
}

/* `cgroup` is 0 if it is not known. */
static struct error *start_thread(struct wall_clock *wall, const struct record *record,
				  enum run_state state, uint64_t cgroup)
{
	const uint64_t identity[] = { record->time, record->ids.tid };
	struct thread_account *account;

	TRY(open_account(wall, record->ids, &account));
	account->times.since = record->time;
	account->times.state = state;
	account->times.seed = (uint32_t)XXH3_64bits(identity, sizeof(identity));
	account->cgroup = cgroup;
	return cgroup ? NULL : look_up_cgroup(wall, account);
}

static void enter_state(struct thread_times *times, enum run_state state, uint64_t time)
{
	time = MAX(time, times->since); /* a record may be late */
	times->totals[times->state] += time - times->since;
	times->since = time;
	times->state = state;
}

static struct error *change_state(struct wall_clock *wall, struct thread_account *account,
				  enum run_state state)
{
	if (account->times.state != STATE_RUNNING)
		TRY(wall_ledger_count_open_wait(&wall->ledger, account));
	if (account->snapshot)
		wall_ledger_keep_snapshot(&wall->ledger, account, NULL);
	enter_state(&account->times, state, wall->ledger.now);
	return NULL;
}

static struct error *on_switch(struct wall_clock *wall, const struct record *record)
{
	struct thread_account *account = table_find(&wall->accounts, &record->ids.tid);
	if (!account)
		return start_thread(wall, record, record->state, 0);
	account->last_record_at = record->time;
	if (has_ended(account))
		return NULL;

	/*
	 * A switch also proves what came before it. That corrects a scan, since /proc shows running
	 * and preempted threads alike. Time up to the last checkpoint has been counted already.
	 */
	bool is_switch_in = record->state == STATE_RUNNING;
	if (is_switch_in == (account->times.state == STATE_RUNNING))
		enter_state(&account->times, is_switch_in ? STATE_PREEMPTED : STATE_RUNNING,
			    wall->settled_at);
	return change_state(wall, account, record->state);
}

static struct error *on_thread_seen(struct wall_clock *wall, const struct record *record)
{
	struct thread_account *account = table_find(&wall->accounts, &record->ids.tid);
	if (!account)
		return start_thread(wall, record, record->state, 0);
	if (has_ended(account))
		return NULL;

	account->last_record_at = record->time;
	if ((record->state == STATE_BLOCKED) == (account->times.state == STATE_BLOCKED))
		return NULL;
	return change_state(wall, account, record->state);
}

static struct error *on_thread_times(struct wall_clock *wall, const struct record *record)
{
	const struct thread_times *times = &record->thread.times;
	struct thread_account *account = table_find(&wall->accounts, &record->ids.tid);

	/* After an exec by another thread, the old main thread may end later than its successor
	 * began. */
	if (account && thread_times_birth(times) < thread_times_birth(&account->times))
		return NULL;
	if (!account || account->times.seed != times->seed)
		TRY(open_account(wall, record->ids, &account));
	else if (has_ended(account) || times->since < account->times.since)
		return NULL; /* a poll read this before the thread's latest record was written */

	account->times = *times;
	account->last_record_at = record->time;
	account->has_cached_key &= account->cgroup == record->thread.cgroup;
	account->cgroup = record->thread.cgroup;
	if (account->snapshot &&
	    (times->state != STATE_BLOCKED || times->since > account->snapshot->began))
		wall_ledger_keep_snapshot(&wall->ledger, account, NULL);
	return has_ended(account) ? wall_ledger_settle(&wall->ledger, account, true) : NULL;
}

static struct error *on_sample(struct wall_clock *wall, const struct record *record)
{
	struct thread_account *account = find_live(wall, record->ids.tid);
	if (!account)
		return NULL;
	if (record->sample.state != STATE_NONE)
		return wall_ledger_count_wait(&wall->ledger, account, record);

	/* A scan can take a thread that was only about to sleep for one that sleeps. */
	if (account->times.state != STATE_RUNNING)
		TRY(change_state(wall, account, STATE_RUNNING));
	account->cgroup = record->sample.cgroup;
	account->last_record_at = record->time;
	return wall_ledger_count_tick(&wall->ledger, account, record);
}

static void on_snapshot(struct wall_clock *wall, struct record *record)
{
	struct thread_account *account = find_live(wall, record->ids.tid);
	if (account)
		wall_ledger_keep_snapshot(&wall->ledger, account, TAKE(record->snapshot));
	else
		free(TAKE(record->snapshot));
}

/* Task records may be system-wide, so a child is a target only if its parent is. */
static struct error *on_fork(struct wall_clock *wall, const struct record *record)
{
	const struct thread_account *parent = find_live(wall, record->parent.tid);
	if (parent)
		return start_thread(wall, record, STATE_PREEMPTED, parent->cgroup);

	struct thread_account *old = table_find(&wall->accounts, &record->ids.tid);
	TRY(end_thread(wall, old));
	table_remove(&wall->accounts, &record->ids.tid);
	return NULL;
}

/* If another thread than the main one calls exec, it takes the main one's id with no record. */
static struct error *on_exec(struct wall_clock *wall, const struct record *record)
{
	struct thread_account *leader = table_find(&wall->accounts, &record->ids.tid);
	if (!leader)
		return NULL;
	if (!has_ended(leader))
		return look_up_cgroup(wall, leader);

	FOR_EACH(account, &wall->accounts) {
		if (account->pid == record->ids.pid)
			TRY(end_thread(wall, account));
	}
	return start_thread(wall, record, STATE_RUNNING, 0);
}

static struct error *settle_all(struct wall_clock *wall, bool is_final)
{
	/* Backwards, because a removal moves the last account. */
	for (uint32_t index = wall->accounts.count; index--;) {
		struct thread_account *account = &wall->accounts.items[index];
		if (!has_ended(account))
			TRY(wall_ledger_settle(&wall->ledger, account, is_final));
		else if (wall->ledger.now > account->last_record_at + ENDED_ACCOUNT_TIMEOUT)
			table_remove(&wall->accounts, &(uint32_t){ account->tid });
	}
	wall->settled_at = wall->ledger.now;
	return NULL;
}

/* Such a thread may have left the cgroup, and gets a new account if it comes back. */
static struct error *drop_unseen(struct wall_clock *wall)
{
	for (uint32_t index = wall->accounts.count; index--;) {
		struct thread_account *account = &wall->accounts.items[index];
		if (has_ended(account) || account->last_record_at >= wall->scan_began)
			continue;
		TRY(end_thread(wall, account));
		table_remove(&wall->accounts, &(uint32_t){ account->tid });
	}
	return NULL;
}

static struct error *on_checkpoint(struct wall_clock *wall, enum checkpoint_kind kind)
{
	switch (kind) {
	case CHECKPOINT_FLUSH:
	case CHECKPOINT_END_OF_FILE:
		return settle_all(wall, kind == CHECKPOINT_END_OF_FILE);
	case CHECKPOINT_PAUSE:
	case CHECKPOINT_RESUME:
		TRY(settle_all(wall, true));
		wall->ledger.is_counting = kind == CHECKPOINT_RESUME;

		/* A wait is counted when it ends, so the first sample may be counted much later. */
		if (wall->ledger.is_counting)
			timeline_begin(wall->ledger.options.timeline, wall->ledger.now);
		break;
	case CHECKPOINT_SCAN_BEGIN:
		wall->scan_began = wall->ledger.now;
		break;
	case CHECKPOINT_SCAN_END:
		return drop_unseen(wall);
	case CHECKPOINT_SWITCHES_LOST:
		FOR_EACH(account, &wall->accounts) {
			if (account->snapshot)
				TRY(change_state(wall, account, account->times.state));
		}
		break;
	}
	return NULL;
}

static struct error *on_task_record(struct wall_clock *wall, const struct record *record)
{
	switch (record->type) {
	case RECORD_FORK:
		return on_fork(wall, record);
	case RECORD_EXEC:
		return on_exec(wall, record);
	case RECORD_EXIT:
		return open_account(wall, record->ids, &(struct thread_account *){ NULL });
	default:
		return NULL;
	}
}

static void on_rename(struct wall_clock *wall, const struct record *record)
{
	struct thread_account *account = find_live(wall, record->ids.tid);
	if (account)
		account->has_cached_key = false;
}

/* The id 0 stands for the idle tasks, and for all that are outside our pid namespace. */
static bool is_of_thread(const struct record *record)
{
	return record->ids.tid && record->ids.tid != TASK_RELEASED;
}

struct error *wall_clock_on_record(struct wall_clock *wall, struct record *record)
{
	wall->ledger.now = MAX(wall->ledger.now, record->time);

	switch (record->type) {
	case RECORD_SAMPLE:
		return on_sample(wall, record);
	case RECORD_SWITCH:
		return is_of_thread(record) ? on_switch(wall, record) : NULL;
	case RECORD_THREAD_SEEN:
		return on_thread_seen(wall, record);
	case RECORD_THREAD_TIMES:
		return on_thread_times(wall, record);
	case RECORD_SNAPSHOT:
		on_snapshot(wall, record);
		return NULL;
	case RECORD_CHECKPOINT:
		return on_checkpoint(wall, record->checkpoint);
	case RECORD_RENAME:
		on_rename(wall, record);
		return NULL;
	default:
		return wall->ledger.options.has_thread_times ? NULL : on_task_record(wall, record);
	}
}
