// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/reader.h"

#include "libbase/clock.h"

/* pipeline_advance() scans every queued record, so a burst of wake-ups shares one call. */
#define MIN_FLUSH_STEP (5 * MILLISECOND)

#define PREFETCHED_BYTES (5 * CACHE_LINE)

static struct error *add_to_raw_file(struct ring_reader *reader, struct cursor bytes,
				     const struct record *record)
{
	raw_file_add(reader->raw, bytes, record->time);
	if (record->type != RECORD_MAP || reader->is_lazy)
		return NULL;

	struct build_id id;
	TRY(pipeline_find_build_id(reader->pipeline, record, &id));
	raw_file_set_build_id(reader->raw, bytes.left, &id);
	return NULL;
}

/* Decoding reads only both ends of a sample with a dump, which defeats the hardware prefetcher. */
static void prefetch_next(struct cursor bytes)
{
	size_t next = ((const struct perf_event_header *)bytes.at)->size;
	size_t end = next > PREFETCHED_BYTES ? MIN(next + PREFETCHED_BYTES, bytes.left) : 0;

	for (size_t at = next - CACHE_LINE; at < end; at += CACHE_LINE)
		__builtin_prefetch(bytes.at + at);
}

struct error *ring_reader_add(struct ring_reader *reader, struct record *record)
{
	if (record->type == RECORD_SAMPLE && record->time < reader->began)
		return NULL;
	record->position = reader->position;
	return pipeline_add(reader->pipeline, record);
}

static struct error *pass_on(struct ring_reader *reader, struct record *record)
{
	if (reader->hooks.on_record)
		TRY(reader->hooks.on_record(reader->hooks.context, record));
	return ring_reader_add(reader, record);
}

static struct error *take_span(struct ring_reader *reader, struct queue_span span)
{
	reader->position = span.position;
	while (span.bytes.left) {
		struct cursor bytes = span.bytes;
		struct record record;
		prefetch_next(bytes);
		if (!decode_record(&reader->drain->sampler->decoder, &span.bytes, &record))
			return error_new("the kernel wrote a record that cannot be decoded");

		if (record.type == RECORD_SAMPLE ? record.time < reader->began
						 : !loss_meter_filter(&reader->losses, &record))
			continue;
		pipeline_correct_time(reader->pipeline, &record);
		if (reader->raw)
			TRY(add_to_raw_file(reader,
					    cursor_slice(&bytes, bytes.left - span.bytes.left),
					    &record));
		if (!reader->is_lazy)
			TRY(pass_on(reader, &record));
	}
	return NULL;
}

static struct error *take_losses(struct ring_reader *reader)
{
	AUTO_VECTOR record_vector losses = { 0 };

	TRY(loss_meter_poll(&reader->losses, MAX(reader->flush_time, reader->began), &losses));
	FOR_EACH(record, &losses) {
		if (reader->raw)
			raw_file_add_loss(reader->raw, reader->drain->sampler, record);
		if (!reader->is_lazy || record->type == RECORD_MISSED_SAMPLES)
			TRY(pass_on(reader, record));
	}
	return NULL;
}

static struct error *add_stop(void *reader, struct record *record)
{
	return ring_reader_add(reader, record);
}

struct error *ring_reader_read(struct ring_reader *reader)
{
	struct queue *queue = &reader->drain->queue;
	uint64_t flush_time = drain_flush_time(reader->drain);
	struct queue_span span;

	while (queue_read(queue, &span))
		TRY(take_span(reader, span));
	reader->position = span.position;
	TRY(take_losses(reader));
	/* Otherwise the drop would be blamed on the sampling rate. */
	if (queue->lacked_memory)
		return error_no_memory();
	if (reader->stops)
		TRY(stops_read(reader->stops, reader->pipeline, add_stop, reader));
	if (reader->hooks.add_records)
		TRY(reader->hooks.add_records(reader->hooks.context));
	if (flush_time < reader->flush_time + MIN_FLUSH_STEP)
		return NULL;

	reader->flush_time = flush_time;
	if (reader->raw)
		TRY(raw_file_flush(reader->raw, flush_time));
	if (reader->is_lazy) {
		queue_release(queue, span.position);
		return NULL;
	}
	TRY(pipeline_advance(reader->pipeline, flush_time));
	reader->drain->needs_low_latency = pipeline_needs_low_latency(reader->pipeline);
	const struct record *oldest = pipeline_oldest(reader->pipeline);
	queue_release(queue, oldest ? oldest->position : span.position);
	if (reader->hooks.release)
		reader->hooks.release(reader->hooks.context, flush_time);
	return NULL;
}
