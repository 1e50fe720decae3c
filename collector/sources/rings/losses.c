// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/losses.h"

#include <string.h>

#include "libbase/clock.h"

/* Reading every event is slow with many threads, so it is limited to 0.1% of the time. */
#define MIN_READING_INTERVAL SECOND
enum {
	INTERVALS_PER_READING_TIME = 1000
};

/* One call of loss_meter_poll(). */
struct poll {
	struct loss_meter *meter;
	const struct sampler *sampler;
	uint64_t flush_time;
	record_vector *losses;
};

struct error *loss_meter_init(struct loss_meter *meter, struct drain *drain)
{
	const struct sampler *sampler = drain->sampler;

	*meter = (struct loss_meter){
		.drain = drain,
		.counts = calloc(sampler->open.count, sizeof(*meter->counts)),
		.full_since = calloc(sampler->rings.count, sizeof(*meter->full_since)),
		.next_full_reading = clock_now(CLOCK_MONOTONIC) + MIN_READING_INTERVAL,
	};
	TRY_ALLOC(meter->counts && meter->full_since);
	return NULL;
}

struct error *loss_meter_add_events(struct loss_meter *meter, size_t known)
{
	size_t count = meter->drain->sampler->open.count;
	uint64_t *counts = reallocarray(meter->counts, count, sizeof(*counts));
	TRY_ALLOC(counts);
	memset(counts + known, 0, (count - known) * sizeof(*counts));
	meter->counts = counts;
	return NULL;
}

void loss_meter_deinit(struct loss_meter *meter)
{
	free(TAKE(meter->counts));
	free(TAKE(meter->full_since));
}

void loss_meter_skip_samples(struct loss_meter *meter)
{
	const struct sampler *sampler = meter->drain->sampler;

	FOR_EACH(event, &sampler->open) {
		if (event->event != SIDEBAND_EVENT)
			meter->counts[event - sampler->open.items] = sampler_read_event(event).lost;
	}
}

void loss_meter_force_read(struct loss_meter *meter)
{
	meter->next_full_reading = 0;
}

static bool has_lost_counts(const struct sampler *sampler)
{
	return sampler->features & FEATURE_LOST_COUNT;
}

static struct full_since *full_since_of(const struct poll *poll, const struct cpu_rings *rings)
{
	return &poll->meter->full_since[rings - poll->sampler->rings.items];
}

static struct error *add(const struct poll *poll, enum record_type type, uint64_t time,
			 struct loss loss)
{
	const struct record record = {
		.type = type,
		.cpu = CPU_UNKNOWN,
		.time = MAX(time, poll->flush_time),
		.loss = loss,
	};
	return vector_push(poll->losses, record);
}

static struct error *add_loss(const struct poll *poll, uint64_t since, struct loss loss)
{
	if (loss.event != SIDEBAND_EVENT)
		return add(poll, RECORD_LOST_SAMPLES, since, loss);
	TRY(add(poll, RECORD_GAP_BEGIN, since, loss));
	return add(poll, RECORD_GAP_END, clock_now(CLOCK_MONOTONIC), (struct loss){ 0 });
}

static struct error *take_drops(const struct poll *poll, struct drops *drops, uint32_t event)
{
	if (!drops->count)
		return NULL;

	/*
	 * A drop between the two exchanges loses its `since`. The next poll stamps it with the
	 * flush time, which is a lower bound.
	 */
	uint64_t count = atomic_exchange(&drops->count, 0);
	return add_loss(poll, atomic_exchange(&drops->since, 0), (struct loss){ count, event });
}

static struct error *read_event(const struct poll *poll, const struct open_event *event,
				uint64_t full_since)
{
	uint64_t *seen = &poll->meter->counts[event - poll->sampler->open.items];
	uint64_t count = sampler_read_event(event).lost;
	if (count <= *seen)
		return NULL;

	/*
	 * If the ring is full but the drain has not seen that yet, leave the loss to a later poll,
	 * which will know when it began.
	 */
	bool is_sideband = event->event == SIDEBAND_EVENT;
	if (!full_since &&
	    !ring_has_had_room(is_sideband ? &event->rings->sideband : &event->rings->samples))
		return NULL;

	const struct loss loss = { count - *seen, event->event };
	*seen = count;
	if (!full_since && event_attr_is_clock(&event->attr))
		return add(poll, RECORD_MISSED_SAMPLES, 0, loss);
	return add_loss(poll, full_since, loss);
}

/* Reads the events of the rings that may have been full, and now and then all events. */
static struct error *read_events(const struct poll *poll, bool any_was_full)
{
	struct loss_meter *meter = poll->meter;
	uint64_t began = clock_now(CLOCK_MONOTONIC);
	bool reads_all = began >= meter->next_full_reading;
	if (!reads_all && !any_was_full)
		return NULL;

	FOR_EACH(event, &poll->sampler->open) {
		const struct full_since *cpu = full_since_of(poll, event->rings);
		uint64_t full_since = event->event == SIDEBAND_EVENT ? cpu->sideband : cpu->samples;
		if (reads_all || full_since)
			TRY(read_event(poll, event, full_since));
	}
	if (reads_all) {
		uint64_t taken = clock_now(CLOCK_MONOTONIC) - began;
		meter->next_full_reading =
			began + MAX(MIN_READING_INTERVAL, taken * INTERVALS_PER_READING_TIME);
	}
	return NULL;
}

/* Without PERF_FORMAT_LOST, assume a loss whenever a sideband ring may have been full. */
static struct error *assume_gaps(const struct poll *poll)
{
	FOR_EACH(rings, &poll->sampler->rings) {
		uint64_t since = full_since_of(poll, rings)->sideband;
		if (since)
			TRY(add_loss(poll, since, (struct loss){ .event = SIDEBAND_EVENT }));
	}
	return NULL;
}

struct error *loss_meter_poll(struct loss_meter *meter, uint64_t flush_time, record_vector *losses)
{
	struct drain *drain = meter->drain;
	const struct poll poll = { meter, drain->sampler, flush_time, losses };

	for (uint32_t event = 0; event < poll.sampler->options.events->events.count; event++)
		TRY(take_drops(&poll, &drain->dropped_samples[event], event));
	TRY(take_drops(&poll, &drain->dropped_records, SIDEBAND_EVENT));

	bool any_was_full = false;
	FOR_EACH(rings, &poll.sampler->rings) {
		struct full_since *since = full_since_of(&poll, rings);
		since->samples = ring_take_full_since(&rings->samples);
		since->sideband = ring_take_full_since(&rings->sideband);
		any_was_full |= since->samples || since->sideband;
	}
	return has_lost_counts(poll.sampler) ? read_events(&poll, any_was_full)
					     : assume_gaps(&poll);
}

bool loss_meter_filter(const struct loss_meter *meter, struct record *record)
{
	const struct sampler *sampler = meter->drain->sampler;
	bool is_loss = record->type == RECORD_LOST_SAMPLES || record->type == RECORD_GAP_END;

	if (!is_loss || record->loss.event != ANY_EVENT)
		return true;
	if (sampler->options.events->events.count == 1)
		record->loss.event = 0;
	return !has_lost_counts(sampler);
}
