// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/firefox_tracks.h"

#include <math.h>

#include "libbase/clock_event.h"
#include "libsession/repeats.h"
#include "report/data/wall_time.h"

enum {
	/*
	 * The viewer ignores weights when several threads are selected, and a range of time takes
	 * whole rows. So counts and long waits are divided into single samples. A long session has
	 * more of those than a browser can hold, so above this number a row gets several.
	 */
	MAX_PARTS = 1000000,

	/* A thread that has no sample for this many periods was off its CPU. */
	MIN_GAP_PERIODS = 10,
};

/* Its multiples, modulo 1, are spread evenly. */
#define GOLDEN_RATIO 1.618033988749895

struct track_index {
	struct firefox_track_key key;
	uint32_t position; /* in the vector of tracks, plus one */
};

struct builder {
	struct firefox_tracks *tracks;
	struct firefox_stacks *stacks;
	const struct profile *profile;
	TABLE(struct firefox_track_key, struct track_index) indexes;
	uint64_t part_samples; /* the number of samples in a row, where an item has several */
};

static void builder_deinit(struct builder *builder)
{
	table_deinit(&builder->indexes);
}

void firefox_tracks_deinit(struct firefox_tracks *tracks)
{
	FOR_EACH(track, &tracks->all) {
		vector_deinit(&track->waits);
		vector_deinit(&track->samples);
	}
	vector_deinit(&tracks->all);
}

bool event_counts_time(const struct profile *profile, event_id event)
{
	const struct profile_event_key *key = &profile->events.items[event].key;
	return event_is_wall(profile, event) || is_clock_event(key->type, key->config);
}

static struct error *find_track(struct builder *builder, const struct timed_sample *sample,
				struct firefox_track **track)
{
	const struct sample_key *site = &sample->item.site;
	const struct profile_task *task = &builder->profile->tasks.items[site->task];
	struct firefox_track_key key = { task->pid,  task->application, task->tid,
					 task->comm, site->event,	sample->precision };
	struct track_index *index = table_intern(&builder->indexes, &key);
	TRY_ALLOC(index);

	if (!index->position) {
		TRY(vector_push(&builder->tracks->all, (struct firefox_track){ .key = key }));
		index->position = (uint32_t)builder->tracks->all.count;
	}
	*track = &builder->tracks->all.items[index->position - 1];
	return NULL;
}

static struct error *add_parts(const struct builder *builder, struct firefox_track *track,
			       const struct timed_sample *sample, uint32_t stack)
{
	const struct profile_sample *item = &sample->item;
	double phase = fmod(stack * GOLDEN_RATIO, 1);

	for (uint64_t first = 0, count; first <= item->repeats; first += count) {
		count = MIN(builder->part_samples, item->repeats - first + 1);
		const struct profile_sample part = repeats_slice(item, first, first + count);
		double position = (double)first + phase * (double)count;
		struct firefox_sample row = {
			.time = sample->precision == TIME_EXACT ? part.time : item->time,
			.weight = profile_sample_weight(&part),
			.order = (float)(position / (double)(item->repeats + 1)),
			.stack = stack,
			.is_running = !sample_is_waiting(&item->site),
		};
		builder->tracks->has_groups |= count > 1;
		TRY(vector_push(&track->samples, row));
	}
	return NULL;
}

static struct error *add_timed_sample(void *context, const struct timed_sample *sample)
{
	struct builder *builder = context;
	const struct profile_sample *item = &sample->item;
	struct firefox_track *track;
	uint32_t stack;

	TRY(find_track(builder, sample, &track));
	TRY(firefox_stacks_add(builder->stacks, &item->site, &stack));
	weight_add(&track->total, profile_sample_weight(item));
	builder->tracks->samples[sample->precision] += item->repeats + 1;

	/* A single sample says nothing of how long its wait was, so it gets no marker. */
	if (sample->precision == TIME_EXACT && item->repeats && sample_is_waiting(&item->site))
		TRY(vector_push(&track->waits,
				(struct firefox_wait){ item->time - MIN(item->period, item->time),
						       item->time, stack,
						       waiting_category(&item->site) }));
	return add_parts(builder, track, sample, stack);
}

static uint64_t work_of(const struct firefox_sample *sample)
{
	return sample->is_running ? sample->weight.period : 0;
}

/* The viewer draws a sample until the next one. This ends the last, and has no weight itself. */
static struct error *add_end(struct firefox_track *track, uint64_t time, uint64_t work)
{
	return vector_push(&track->samples,
			   (struct firefox_sample){ .time = time, .work = work, .stack = NO_ROW });
}

static struct error *lay_out_trace(struct firefox_track *track, const struct firefox_sample *first,
				   const struct firefox_sample *end, bool counts_time)
{
	for (const struct firefox_sample *sample = first; sample < end; sample++) {
		struct firefox_sample placed = *sample;
		placed.work = work_of(sample);
		TRY(vector_push(&track->samples, placed));

		const struct firefox_sample *next = sample + 1;
		uint64_t period = sample->weight.period / sample->weight.samples;
		if (counts_time && period && next < end &&
		    (next->time - sample->time) / MIN_GAP_PERIODS > next->weight.period &&
		    sample->time + period < next->time)
			TRY(add_end(track, sample->time + period, 0));
	}
	return NULL;
}

/* Spreads the samples of one second evenly over `length`. */
static struct error *lay_out_second(struct firefox_track *track, const struct firefox_sample *first,
				    const struct firefox_sample *end, uint64_t length)
{
	double total = 0;
	double done = 0;
	uint64_t work = 0;

	for (const struct firefox_sample *count = first; count < end; count++)
		total += (double)count->weight.samples;
	for (const struct firefox_sample *count = first; count < end; count++) {
		struct firefox_sample placed = *count;
		placed.time +=
			(uint64_t)((double)length * done / total) / MICROSECOND * MICROSECOND;
		placed.work = work;
		TRY(vector_push(&track->samples, placed));
		done += (double)count->weight.samples;
		work = work_of(count);
	}
	return add_end(track, first->time + length, work);
}

static struct error *lay_out_seconds(struct firefox_track *track,
				     const struct firefox_sample *first,
				     const struct firefox_sample *end)
{
	for (const struct firefox_sample *next = first; first < end; first = next) {
		while (next < end && next->time == first->time)
			next++;

		/* The seconds of two recordings overlap if their threads have the same ids. */
		uint64_t length = next < end ? MIN(next->time - first->time, SECOND) : SECOND;
		TRY(lay_out_second(track, first, next, length));
	}
	return NULL;
}

static int compare_samples(const void *left, const void *right)
{
	const struct firefox_sample *a = left;
	const struct firefox_sample *b = right;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->stack, b->stack);
}

static struct error *lay_out(struct firefox_track *track, const struct profile *profile)
{
	vector_sort(&track->samples, compare_samples);
	if (track->key.precision == TIME_UNKNOWN)
		return NULL;

	AUTO_VECTOR __auto_type sorted = track->samples;
	const struct firefox_sample *end = sorted.items + sorted.count;
	memset(&track->samples, 0, sizeof(track->samples));
	if (track->key.precision == TIME_SECOND)
		return lay_out_seconds(track, sorted.items, end);
	return lay_out_trace(track, sorted.items, end,
			     event_counts_time(profile, track->key.event));
}

static int compare_tracks(const void *left, const void *right)
{
	const struct firefox_track_key *a = left;
	const struct firefox_track_key *b = right;
	const int orders[] = {
		COMPARE(a->pid, b->pid),     COMPARE(a->application, b->application),
		COMPARE(a->tid, b->tid),     COMPARE(a->comm, b->comm),
		COMPARE(a->event, b->event), COMPARE(a->precision, b->precision),
	};

	for (size_t i = 0; i < ARRAY_COUNT(orders); i++) {
		if (orders[i])
			return orders[i];
	}
	return 0;
}

struct error *firefox_tracks_build(struct firefox_tracks *tracks, struct firefox_stacks *stacks)
{
	const struct profile *profile = &stacks->data->profile;
	CLEANUP(builder_deinit)
	struct builder builder = { tracks, stacks, profile,
				   .part_samples = 1 + stacks->data->selected_samples / MAX_PARTS };

	tracks->axis = time_axis_of(profile);
	TRY(timed_samples_visit(stacks->data, &tracks->axis, add_timed_sample, &builder));

	vector_sort(&tracks->all, compare_tracks);
	FOR_EACH(track, &tracks->all)
		TRY(lay_out(track, profile));
	return NULL;
}
