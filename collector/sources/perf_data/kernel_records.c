// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf_data/kernel_records.h"

#include <time.h>

#include "collector/sources/perf/trim.h"

/* Old recordings have no FINISHED_ROUND records, and are sorted within this much memory. */
#define QUEUE_BYTES (512 * MIB)

#define MAX_TIME_STEP (3600 * SECOND)

void kernel_records_init(struct kernel_records *records, struct recording *recording)
{
	*records = (struct kernel_records){ .recording = recording };
}

void kernel_records_deinit(struct kernel_records *records)
{
	decoder_deinit(&records->decoder);
	queue_deinit(&records->queue);
	table_deinit(&records->readings);
	deferred_chains_deinit(&records->deferred);
}

static struct pipeline *pipeline_of(const struct kernel_records *records)
{
	return records->recording->importer->source.pipeline;
}

static struct error *start(struct kernel_records *records)
{
	struct recording *recording = records->recording;

	TRY(recording_finalize_header(recording, &records->decoder));
	TRY(queue_init(&records->queue, QUEUE_BYTES));

	const struct perf_event_attr *attr = &recording->events.items->attr;
	records->has_times = attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME;
	recording->importer->has_other_clock =
		!attr->use_clockid || attr->clockid != CLOCK_MONOTONIC;
	return importer_start(recording->importer);
}

static struct error *advance(struct kernel_records *records, uint64_t flush_time)
{
	TRY(pipeline_advance(pipeline_of(records), flush_time));

	const struct record *oldest = pipeline_oldest(pipeline_of(records));
	queue_release(&records->queue, oldest ? oldest->position : records->position);
	return NULL;
}

/* Copies the record into the queue, without the padding of its stack dump. */
static struct error *copy_to_queue(struct kernel_records *records, struct cursor *bytes)
{
	struct trim trim;
	bool is_trimmed = trim_plan(&trim, &records->decoder, NULL, *bytes, true);
	size_t size = is_trimmed ? trim.size : bytes->left;

	if (queue_percent_full(&records->queue) == 100) {
		TRY(advance(records, pipeline_median_time(pipeline_of(records))));
		queue_publish(&records->queue);
	}
	if (queue_percent_full(&records->queue) == 100)
		TRY(advance(records, UINT64_MAX));

	void *room = queue_append(&records->queue, roundup(size, sizeof(uint64_t)));
	TRY_ALLOC(room);
	if (is_trimmed)
		trim_write(&trim, room);
	else
		memcpy(room, bytes->at, size);

	struct queue_span span;
	queue_publish(&records->queue);
	if (queue_read(&records->queue, &span))
		records->position = span.position;
	*bytes = cursor_over(room, size);
	return NULL;
}

static struct error *add_joined(void *context, const struct held_sample *held, struct cursor bytes)
{
	struct kernel_records *records = context;
	struct record record;

	TRY(copy_to_queue(records, &bytes));
	if (!decode_record(&records->decoder, &bytes, &record)) {
		records->malformed++;
		return NULL;
	}
	record.time = held->time;
	record.position = records->position;
	record.sample.event = held->event;
	record.sample.period = held->period;
	return pipeline_add(pipeline_of(records), &record);
}

/* Every record up to `flush_time` has been read. */
static struct error *flush(struct kernel_records *records, uint64_t flush_time)
{
	TRY(deferred_chains_release(&records->deferred, &flush_time, add_joined, records));
	return advance(records, flush_time);
}

struct error *kernel_records_end_round(struct kernel_records *records)
{
	uint64_t flush_time = records->latest_of_last_round;

	records->latest_of_last_round = records->latest;
	return records->recording->importer->source.pipeline ? flush(records, flush_time) : NULL;
}

static struct error *add_or_hold(struct kernel_records *records, struct record *record,
				 struct cursor bytes)
{
	return sample_awaits_chain(&record->sample)
		       ? deferred_chains_hold(&records->deferred, record, bytes)
		       : pipeline_add(pipeline_of(records), record);
}

/* With leader sampling (PERF_SAMPLE_READ), each member's period is the increase of its count. */
static struct error *add_for_readings(struct kernel_records *records, struct record *record,
				      struct cursor bytes)
{
	struct readings readings = decode_readings(&records->decoder, &record->sample);

	for (struct reading reading; readings_next(&readings, &reading);) {
		const struct record_layout *layout =
			table_find(&records->decoder.layouts, &reading.id);
		if (!layout || layout->event == SIDEBAND_EVENT)
			continue;

		struct last_reading *last = table_intern(&records->readings, &reading.id);
		TRY_ALLOC(last);
		record->sample.event = layout->event;
		record->sample.period = reading.value - MIN(reading.value, last->value);
		last->value = reading.value;
		if (record->sample.period)
			TRY(add_or_hold(records, record, bytes));
	}
	return NULL;
}

static struct error *add_sample(struct kernel_records *records, struct record *record,
				struct cursor bytes)
{
	if (record->sample.event == SIDEBAND_EVENT) {
		records->malformed++;
		return NULL;
	}
	if (!records->earliest || record->time < records->earliest)
		records->earliest = record->time;
	records->recording->importer->binaries->first_sample = records->earliest;
	if (record->sample.readings.left)
		return add_for_readings(records, record, bytes);
	return add_or_hold(records, record, bytes);
}

/*
 * A loss can be reported twice: by PERF_RECORD_LOST in its ring, and by the
 * PERF_RECORD_LOST_SAMPLES that perf writes for each event at the end.
 */
static struct error *add_loss(struct kernel_records *records, const struct record *record,
			      uint32_t type)
{
	*(type == PERF_RECORD_LOST ? &records->lost_in_rings : &records->lost_by_event) +=
		record->loss.count;
	if (type == PERF_RECORD_LOST)
		return NULL;
	if (record->type == RECORD_LOST_SAMPLES)
		return pipeline_add(pipeline_of(records), record);
	pipeline_add_stat(pipeline_of(records), STAT_LOST_RECORDS, record->loss.count);
	return NULL;
}

static struct error *dispatch(struct kernel_records *records, struct record *record, uint32_t type,
			      struct cursor bytes)
{
	if (type == DEFERRED_CHAIN_RECORD)
		return deferred_chains_add(&records->deferred, record, bytes, &records->malformed);

	switch (record->type) {
	case RECORD_SAMPLE:
		return add_sample(records, record, bytes);
	case RECORD_EXIT:
		TRY(deferred_chains_add_exit(&records->deferred, record));
		break;
	case RECORD_KERNEL_MAP:
		recording_fill_build_id(records->recording, &record->map);
		return recorded_kernel_map(&records->recording->importer->kernel, &record->map);
	case RECORD_MAP:
		recording_fill_build_id(records->recording, &record->map);
		TRY(binaries_note_mapping(records->recording->importer->binaries, &record->map,
					  record->time));
		break;
	case RECORD_LOST_SAMPLES:
		return add_loss(records, record, type);
	case RECORD_GAP_BEGIN: /* only hotbin's raw files give this record a time */
		if (!record->time)
			return add_loss(records, record, type);
		records->open_gaps++;
		break;
	case RECORD_GAP_END:
		if (!records->open_gaps)
			return add_loss(records, record, type);
		records->open_gaps--;
		break;
	default:
		break;
	}
	return pipeline_add(pipeline_of(records), record);
}

struct error *kernel_records_take(struct kernel_records *records, struct cursor bytes)
{
	if (!records->recording->importer->source.pipeline)
		TRY(start(records));
	TRY(copy_to_queue(records, &bytes));

	const struct cursor whole = bytes;
	struct cursor header = bytes;
	uint32_t type = cursor_u32(&header);
	struct record record;
	if (!decode_record(&records->decoder, &bytes, &record)) {
		records->malformed++;
		return NULL;
	}

	/* perf gives some synthesized records the time -1. */
	if (record.time == UINT64_MAX)
		record.time = 0;

	/* One faulty time must not put every later record out of order. */
	if (record.type != RECORD_SAMPLE && records->earliest &&
	    record.time > records->latest + MAX_TIME_STEP)
		record.time = records->latest;
	if (!records->has_times)
		record.time = MAX(record.time, records->latest);
	records->latest = MAX(records->latest, record.time);
	record.position = records->position;

	/* In older versions of perf, only the time 0 identifies a synthesized fork. */
	if (record.type == RECORD_FORK && records->has_times && !record.time)
		return NULL;
	return dispatch(records, &record, type, whole);
}

struct error *kernel_records_finish(struct kernel_records *records)
{
	TRY(flush(records, UINT64_MAX));

	/* perf keeps samples and mappings in one ring, so any loss may have been of either. */
	if (records->lost_in_rings)
		TRY(importer_note(records->recording->importer,
				  "perf lost records, perhaps of mappings too; code that replaced "
				  "other code at such a time would have that code's names"));

	bool is_counted = records->recording->events.items->attr.read_format & READ_FORMAT_LOST;
	uint64_t counted = is_counted ? MIN(records->lost_in_rings, records->lost_by_event) : 0;
	pipeline_add_stat(pipeline_of(records), STAT_LOST, records->lost_in_rings - counted);
	pipeline_add_stat(pipeline_of(records), STAT_DURATION,
			  records->latest - MIN(records->latest, records->earliest));
	return NULL;
}
