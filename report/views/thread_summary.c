// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/thread_summary.h"

#include "report/data/call_site.h"
#include "report/data/interpreted.h"

/*
 * On a busy machine, even an idle thread waits long for a CPU whenever it is woken, if only to
 * exit. So preempted time is left out of the first share, up to a limit.
 */
#define MIN_WAITING_SHARE 0.9 /* of a thread's time, blocked in one location, to join a pool */
#define MAX_PREEMPTED_SHARE 0.33
#define MAX_IDLE_RUNNING_SHARE 0.01
#define MAX_BRIEF_SHARE 0.01 /* of the longest thread's time */

enum {
	MIN_POOL_THREADS = 4
};

struct location_time {
	struct location_key {
		uint32_t thread; /* an index among the threads */
		struct thread_location location;
	} key;
	uint64_t time;
};

struct pool {
	struct pool_key {
		struct thread_location location;
		string_id stem;
	} key;
	struct thread_row row;
	uint64_t max_busy_time; /* of one thread */
};

struct summarizer {
	struct dataset *data;
	TABLE(struct thread_id, struct thread_row) threads;
	TABLE(struct location_key, struct location_time) locations;
	TABLE(struct pool_key, struct pool) pools;
	struct string_pool stems;
};

static void summarizer_deinit(struct summarizer *summarizer)
{
	string_pool_deinit(&summarizer->stems);
	table_deinit(&summarizer->pools);
	table_deinit(&summarizer->locations);
	table_deinit(&summarizer->threads);
}

void thread_summary_deinit(struct thread_summary *summary)
{
	table_deinit(&summary->idle_pool_threads);
	vector_deinit(&summary->rows);
}

static uint64_t busy_time(const struct thread_row *row)
{
	return row->time[STATE_RUNNING] + row->time[STATE_PREEMPTED];
}

uint64_t thread_row_total(const struct thread_row *row)
{
	return busy_time(row) + row->time[STATE_BLOCKED];
}

void thread_row_add(struct thread_row *sum, const struct thread_row *row)
{
	sum->threads += row->threads;
	sum->location_time += row->location_time;
	for (size_t state = 0; state < RUN_STATES; state++)
		sum->time[state] += row->time[state];
}

size_t thread_name_stem(const char *name)
{
	return strcspn(name, "0123456789");
}

static struct error *find_location(struct dataset *data, const struct sample_key *site,
				   struct thread_location *location)
{
	const struct profile_node *nodes = data->profile.nodes.items;
	struct interpreter_context context = interpreted_context(data, site->node);
	image_id interpreter = context.owner ? context.interpreter : 0;
	struct call_site call = call_site_find(&data->profile, site, interpreter);

	TRY(names_resolve(&data->names, nodes[call.caller].frame, &location->caller));
	/* Below a preempted function is only the interrupt that stopped it. */
	if (!call.callee || site->state != STATE_BLOCKED)
		return NULL;
	TRY(names_resolve(&data->names, nodes[call.callee].frame, &location->callee));
	location->callee++;
	return NULL;
}

static struct error *add_count(struct summarizer *summarizer, const struct profile_count *count)
{
	const struct sample_key *site = &count->site;
	const struct profile_task *task = &summarizer->data->profile.tasks.items[site->task];
	const struct thread_id id = { task->pid, task->tid };
	struct thread_row *thread = table_intern(&summarizer->threads, &id);
	TRY_ALLOC(thread);
	thread->threads = 1;
	thread->task = MAX(thread->task, site->task);
	thread->time[site->state] += count->weight.period;
	if (thread->time[site->state] >= thread->time[thread->state])
		thread->state = site->state;

	struct location_key key = { .thread = table_index(&summarizer->threads, thread) };
	TRY(find_location(summarizer->data, site, &key.location));
	struct location_time *location = table_intern(&summarizer->locations, &key);
	TRY_ALLOC(location);
	location->time += count->weight.period;
	if (location->time >= thread->location_time) {
		thread->location = key.location;
		thread->location_time = location->time;
	}
	return NULL;
}

static bool waits_in_one_location(const struct thread_row *row)
{
	double total = (double)thread_row_total(row);
	double preempted = MIN((double)row->time[STATE_PREEMPTED], MAX_PREEMPTED_SHARE * total);

	return (double)MIN(row->location_time, row->time[STATE_BLOCKED]) >=
	       MIN_WAITING_SHARE * (total - preempted);
}

static const char *name_of(const struct summarizer *summarizer, const struct thread_row *row)
{
	const struct profile *profile = &summarizer->data->profile;
	return profile_text(profile, profile->tasks.items[row->task].comm);
}

/* Stores NULL for a thread that cannot be in a pool. */
static struct error *find_pool(struct summarizer *summarizer, const struct thread_row *thread,
			       struct pool **pool)
{
	*pool = NULL;
	if (!waits_in_one_location(thread))
		return NULL;

	const char *name = name_of(summarizer, thread);
	struct pool_key key = { .location = thread->location };
	TRY(string_pool_add_bytes(&summarizer->stems, name, thread_name_stem(name), &key.stem));
	TRY_ALLOC(*pool = table_intern(&summarizer->pools, &key));
	return NULL;
}

static void join_pool(const struct summarizer *summarizer, struct pool *pool,
		      const struct thread_row *thread)
{
	struct thread_row *row = &pool->row;

	if (row->threads)
		row->names_differ |=
			strcmp(name_of(summarizer, row), name_of(summarizer, thread)) != 0;
	if (!row->threads || busy_time(thread) > pool->max_busy_time) {
		pool->max_busy_time = busy_time(thread);
		row->id = thread->id;
		row->task = thread->task;
		row->location = thread->location;
		row->state = thread->state;
	}
	thread_row_add(row, thread);
}

static bool is_idle(const struct thread_row *row)
{
	return waits_in_one_location(row) &&
	       (double)row->time[STATE_RUNNING] <
		       MAX_IDLE_RUNNING_SHARE * (double)thread_row_total(row);
}

static struct error *make_rows(struct summarizer *summarizer, struct thread_summary *summary)
{
	struct pool *pool;

	FOR_EACH(thread, &summarizer->threads) {
		TRY(find_pool(summarizer, thread, &pool));
		if (pool)
			join_pool(summarizer, pool, thread);
	}
	FOR_EACH(thread, &summarizer->threads) {
		TRY(find_pool(summarizer, thread, &pool));
		if (!pool || pool->row.threads < MIN_POOL_THREADS)
			TRY(vector_push(&summary->rows, *thread));
		else if (is_idle(thread))
			TRY_ALLOC(table_intern(&summary->idle_pool_threads, &thread->id));
	}
	FOR_EACH(each, &summarizer->pools) {
		if (each->row.threads >= MIN_POOL_THREADS)
			TRY(vector_push(&summary->rows, each->row));
	}
	return NULL;
}

/* Among idle rows: a main thread, for which a user waits, then other threads, then pools. */
static int idle_rank(const struct thread_row *row)
{
	if (row->activity != THREAD_IDLE)
		return 0;
	return row->threads > 1 ? 2 : row->id.pid != row->id.tid;
}

static int compare_rows(const void *left, const void *right)
{
	const struct thread_row *a = left;
	const struct thread_row *b = right;

	if (a->activity != b->activity)
		return COMPARE(a->activity, b->activity);
	if (idle_rank(a) != idle_rank(b))
		return COMPARE(idle_rank(a), idle_rank(b));
	if (busy_time(a) != busy_time(b))
		return COMPARE(busy_time(b), busy_time(a));
	if (thread_row_total(a) != thread_row_total(b))
		return COMPARE(thread_row_total(b), thread_row_total(a));
	return a->id.tid != b->id.tid ? COMPARE(a->id.tid, b->id.tid)
				      : COMPARE(a->id.pid, b->id.pid);
}

struct error *thread_summary_build(struct thread_summary *summary, struct dataset *data)
{
	CLEANUP(summarizer_deinit) struct summarizer summarizer = { .data = data };

	FOR_EACH(count, &data->counts) {
		if ((*count)->site.state)
			TRY(add_count(&summarizer, *count));
	}
	TRY(make_rows(&summarizer, summary));

	uint64_t longest = 0;
	FOR_EACH(thread, &summarizer.threads)
		longest = MAX(longest, thread_row_total(thread));
	FOR_EACH(row, &summary->rows) {
		if ((double)thread_row_total(row) < MAX_BRIEF_SHARE * (double)longest)
			row->activity = THREAD_BRIEF;
		else
			row->activity = is_idle(row) ? THREAD_IDLE : THREAD_ACTIVE;
	}
	vector_sort(&summary->rows, compare_rows);
	return NULL;
}
