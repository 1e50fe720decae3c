// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/thread_summary.h"

/* Shares of a row's time. */
#define MIN_POOL_WAITING_SHARE 0.5 /* blocked in one location */
#define MIN_IDLE_WAITING_SHARE 0.9 /* likewise */
#define MAX_IDLE_RUNNING_SHARE 0.01
#define MAX_PREEMPTED_SHARE 0.33

/* Shares of the longest thread's time, which is about the length of the recording. */
#define MIN_LOCATION_SHARE 0.05
#define MAX_BRIEF_SHARE 0.01

enum {
	MIN_POOL_THREADS = 4
};

struct location_sum {
	struct sum_key {
		uint32_t row; /* an index among the threads, or among the pools */
		location_id location;
	} key;
	struct location_time total;
};

typedef TABLE(struct sum_key, struct location_sum) location_sums;

struct pool {
	struct pool_key {
		location_id location;
		string_id stem;
		uint32_t is_idle;
	} key;
	struct thread_row row;
	uint64_t max_busy_time; /* of one thread */
};

struct summarizer {
	struct dataset *data;
	bool is_plain;
	TABLE(struct thread_id, struct thread_row) threads;
	TABLE(struct pool_key, struct pool) pools;
	location_sums thread_sums;
	location_sums pool_sums;
	struct string_pool stems;
	uint64_t longest_time; /* of one thread */
};

static void summarizer_deinit(struct summarizer *summarizer)
{
	string_pool_deinit(&summarizer->stems);
	table_deinit(&summarizer->pool_sums);
	table_deinit(&summarizer->thread_sums);
	table_deinit(&summarizer->pools);
	table_deinit(&summarizer->threads);
}

void thread_summary_deinit(struct thread_summary *summary)
{
	table_deinit(&summary->idle_pool_threads);
	locations_deinit(&summary->locations);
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
	for (size_t state = 0; state < RUN_STATES; state++)
		sum->time[state] += row->time[state];
}

size_t thread_name_stem(const char *name)
{
	return strcspn(name, "0123456789");
}

static uint64_t min_location_time(const struct summarizer *summarizer)
{
	return (uint64_t)(MIN_LOCATION_SHARE * (double)summarizer->longest_time);
}

static struct thread_id thread_of(const struct dataset *data, const struct sample_key *site)
{
	const struct profile_task *task = &data->profile.tasks.items[site->task];
	return (struct thread_id){ task->pid, task->tid };
}

static struct error *sum_threads(struct summarizer *summarizer)
{
	FOR_EACH(count, &summarizer->data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (!site->state)
			continue;

		const struct thread_id id = thread_of(summarizer->data, site);
		struct thread_row *thread = table_intern(&summarizer->threads, &id);
		TRY_ALLOC(thread);
		thread->threads = 1;
		thread->task = MAX(thread->task, site->task);
		thread->time[site->state] += (*count)->weight.period;
		if (thread->time[site->state] >= thread->time[thread->state])
			thread->state = site->state;
		summarizer->longest_time = MAX(summarizer->longest_time, thread_row_total(thread));
	}
	return NULL;
}

static struct error *add_to_sum(location_sums *sums, uint32_t row, struct location_time part)
{
	const struct sum_key key = { row, part.location };
	struct location_sum *sum = table_intern(sums, &key);
	TRY_ALLOC(sum);

	part.time += sum->total.time;
	part.blocked_time += sum->total.blocked_time;
	sum->total = part;
	return NULL;
}

/* Keeps the row's heaviest locations, in order. Only the first may be small, or have no stack. */
static void offer_location(const struct summarizer *summarizer, struct thread_row *row,
			   struct location_time offer)
{
	for (size_t i = 0; i < MAX_ROW_LOCATIONS; i++) {
		struct location_time kept = row->locations[i];
		if (offer.time > kept.time) {
			row->locations[i] = offer;
			offer = kept;
		}
		if (offer.is_no_stack || offer.time < min_location_time(summarizer))
			return;
	}
}

static struct error *locate_threads(struct summarizer *summarizer, struct locations *locations)
{
	struct dataset *data = summarizer->data;

	TRY(locations_build(locations, data,
			    summarizer->is_plain ? UINT64_MAX : min_location_time(summarizer)));
	for (size_t i = 0; i < data->counts.count; i++) {
		const struct profile_count *count = data->counts.items[i];
		if (!count->site.state)
			continue;

		const struct thread_id id = thread_of(data, &count->site);
		const struct thread_row *thread = table_find(&summarizer->threads, &id);
		const struct location_time part = {
			.location = locations->by_count[i],
			.time = count->weight.period,
			.blocked_time =
				count->site.state == STATE_BLOCKED ? count->weight.period : 0,
			.is_no_stack = dataset_is_no_stack(data, &count->site),
		};
		TRY(add_to_sum(&summarizer->thread_sums, table_index(&summarizer->threads, thread),
			       part));
	}
	FOR_EACH(sum, &summarizer->thread_sums)
		offer_location(summarizer, &summarizer->threads.items[sum->key.row], sum->total);
	return NULL;
}

/*
 * On a busy machine, even an idle thread waits long for a CPU whenever it is woken, if only to
 * exit. So preempted time is left out of the share, up to a limit.
 */
static bool waits_in_one_location(const struct thread_row *row, double min_share)
{
	double total = (double)thread_row_total(row);
	double preempted = MIN((double)row->time[STATE_PREEMPTED], MAX_PREEMPTED_SHARE * total);

	return (double)row->locations[0].blocked_time >= min_share * (total - preempted);
}

/* A slow wait that moves from worker to worker is a small share of a large pool's time. */
static bool is_idle(const struct summarizer *summarizer, const struct thread_row *row)
{
	for (size_t i = 1; i < MAX_ROW_LOCATIONS; i++) {
		if (row->locations[i].blocked_time > min_location_time(summarizer))
			return false;
	}
	return waits_in_one_location(row, MIN_IDLE_WAITING_SHARE) &&
	       (double)row->time[STATE_RUNNING] <
		       MAX_IDLE_RUNNING_SHARE * (double)thread_row_total(row);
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
	if (!waits_in_one_location(thread, MIN_POOL_WAITING_SHARE))
		return NULL;

	const char *name = name_of(summarizer, thread);
	struct pool_key key = { .location = thread->locations[0].location,
				.is_idle = is_idle(summarizer, thread) };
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
		row->state = thread->state;
	}
	thread_row_add(row, thread);
}

static struct error *make_pools(struct summarizer *summarizer)
{
	struct pool *pool;

	FOR_EACH(thread, &summarizer->threads) {
		TRY(find_pool(summarizer, thread, &pool));
		if (pool)
			join_pool(summarizer, pool, thread);
	}
	FOR_EACH(sum, &summarizer->thread_sums) {
		TRY(find_pool(summarizer, &summarizer->threads.items[sum->key.row], &pool));
		if (pool)
			TRY(add_to_sum(&summarizer->pool_sums,
				       table_index(&summarizer->pools, pool), sum->total));
	}
	FOR_EACH(sum, &summarizer->pool_sums)
		offer_location(summarizer, &summarizer->pools.items[sum->key.row].row, sum->total);
	return NULL;
}

static struct error *add_row(const struct summarizer *summarizer, struct thread_summary *summary,
			     struct thread_row row)
{
	if ((double)thread_row_total(&row) < MAX_BRIEF_SHARE * (double)summarizer->longest_time)
		row.activity = THREAD_BRIEF;
	else
		row.activity = is_idle(summarizer, &row) ? THREAD_IDLE : THREAD_ACTIVE;
	row.waits_in_program =
		summary->locations.nodes.items[row.locations[0].location].is_in_program;
	return vector_push(&summary->rows, row);
}

static struct error *make_rows(struct summarizer *summarizer, struct thread_summary *summary)
{
	FOR_EACH(thread, &summarizer->threads) {
		struct pool *pool;
		TRY(find_pool(summarizer, thread, &pool));
		if (!pool || pool->row.threads < MIN_POOL_THREADS)
			TRY(add_row(summarizer, summary, *thread));
		else if (is_idle(summarizer, &pool->row) && thread->id.pid != thread->id.tid)
			TRY_ALLOC(table_intern(&summary->idle_pool_threads, &thread->id));
	}
	FOR_EACH(pool, &summarizer->pools) {
		if (pool->row.threads >= MIN_POOL_THREADS)
			TRY(add_row(summarizer, summary, pool->row));
	}
	return NULL;
}

/*
 * An idle row may be stuck. That is likeliest to matter in a main thread, for which a user waits,
 * and least so in a thread that belongs to a library or a runtime.
 */
static int idle_rank(const struct thread_row *row)
{
	if (row->activity != THREAD_IDLE || (row->threads == 1 && row->id.pid == row->id.tid))
		return 0;
	if (!row->waits_in_program)
		return 3;
	return row->threads == 1 ? 1 : 2;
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

static bool stands_out(const struct thread_row *row, const struct thread_row *next)
{
	return row->activity != THREAD_IDLE || next->activity != THREAD_IDLE ||
	       idle_rank(row) != idle_rank(next);
}

struct error *thread_summary_build(struct thread_summary *summary, struct dataset *data,
				   enum thread_summary_style style)
{
	CLEANUP(summarizer_deinit)
	struct summarizer summarizer = { .data = data, .is_plain = style == THREAD_SUMMARY_PLAIN };

	TRY(sum_threads(&summarizer));
	TRY(locate_threads(&summarizer, &summary->locations));
	TRY(make_pools(&summarizer));
	TRY(make_rows(&summarizer, summary));
	vector_sort(&summary->rows, compare_rows);

	const struct thread_row *rows = summary->rows.items;
	summary->first_row_stands_out =
		summarizer.is_plain || summary->rows.count < 2 || stands_out(&rows[0], &rows[1]);
	return NULL;
}
