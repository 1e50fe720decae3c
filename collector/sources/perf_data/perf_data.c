// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf_data/perf_data.h"

#include <inttypes.h>
#include <zstd.h>

#include "collector/sources/perf_data/kernel_records.h"
#include "libstack/arch/cpus.h"

#define HEADER_BYTES sizeof(struct perf_event_header)
#define DECOMPRESS_STEP (256 * KIB)

struct data_reader {
	struct input *input;
	struct recording recording;
	struct kernel_records records;

	ZSTD_DCtx *zstd;
	struct buffer decompressed; /* a record may straddle two compressed ones */

	uint64_t unknown_records;
	uint64_t trace_bytes;
};

static void reader_deinit(struct data_reader *reader)
{
	kernel_records_deinit(&reader->records);
	recording_deinit(&reader->recording);
	ZSTD_freeDCtx(reader->zstd);
	buffer_deinit(&reader->decompressed);
}

static bool starts_with(struct cursor bytes, const char *magic)
{
	return bytes.left >= strlen(magic) && memcmp(bytes.at, magic, strlen(magic)) == 0;
}

/* Old and byte-swapped files are accepted too, so that the error can name the format. */
static bool accepts(const struct source_request *request)
{
	if (!request->file)
		return false;

	struct cursor start = request->file->start;
	return starts_with(start, PERF_FILE_MAGIC) || starts_with(start, PERF_FILE_SWAPPED_MAGIC) ||
	       starts_with(start, "PERFFILE");
}

/* Steps over the next record, if it is all there. Fails if its size is impossible. */
static struct error *next_record(struct cursor *in, struct perf_event_header *header,
				 struct cursor *record)
{
	struct cursor rest = *in;

	*record = (struct cursor){ .failed = true };
	cursor_copy(&rest, header, HEADER_BYTES);
	if (!rest.failed && header->size < HEADER_BYTES)
		return error_new("a record has the impossible size %u", header->size);
	if (!rest.failed && header->size <= in->left)
		*record = cursor_slice(in, header->size);
	return NULL;
}

static struct error *take_uncompressed(struct data_reader *reader, struct perf_event_header header,
				       struct cursor record)
{
	if ((header.type && header.type < PERF_RECORD_MAX) || header.type == DEFERRED_CHAIN_RECORD)
		return kernel_records_take(&reader->records, record);
	if (header.type == PERF_TOOL_FINISHED_ROUND)
		return kernel_records_end_round(&reader->records);

	reader->unknown_records +=
		header.type < PERF_TOOL_ATTR || header.type > PERF_TOOL_LAST_KNOWN;
	cursor_bytes(&record, HEADER_BYTES);
	return recording_take(&reader->recording, header, record);
}

static struct error *take_decompressed(struct data_reader *reader)
{
	__auto_type bytes = &reader->decompressed.bytes;
	struct cursor in = cursor_over(bytes->items, bytes->count);

	for (;;) {
		struct perf_event_header header;
		struct cursor record;
		TRY(next_record(&in, &header, &record));
		if (record.failed)
			break;
		TRY(take_uncompressed(reader, header, record));
	}
	memmove(bytes->items, in.at, in.left);
	bytes->count = in.left;
	return NULL;
}

/* All compressed records together are one zstd stream. */
static struct error *decompress(struct data_reader *reader, struct cursor compressed)
{
	if (!reader->zstd)
		reader->zstd = ZSTD_createDCtx();
	TRY_ALLOC(reader->zstd);
	if (compressed.failed)
		return error_new("a compressed record is shorter than it says");

	ZSTD_inBuffer in = { .src = compressed.at, .size = compressed.left };
	for (bool was_full = true; in.pos < in.size || was_full;) {
		ZSTD_outBuffer out = { .dst = buffer_extend(&reader->decompressed, DECOMPRESS_STEP),
				       .size = DECOMPRESS_STEP };
		TRY_ALLOC(out.dst);
		size_t status = ZSTD_decompressStream(reader->zstd, &out, &in);
		reader->decompressed.bytes.count -= out.size - out.pos;
		if (ZSTD_isError(status))
			return error_new("a compressed record is damaged (%s)",
					 ZSTD_getErrorName(status));
		was_full = out.pos == out.size;
		TRY(take_decompressed(reader));
	}
	return NULL;
}

/* Sets `payload` to the bytes that follow the record and are not counted in its size. */
static struct error *take(struct data_reader *reader, struct perf_event_header header,
			  struct cursor record, uint64_t *payload)
{
	struct cursor body = record;
	cursor_bytes(&body, HEADER_BYTES);

	switch (header.type) {
	case PERF_TOOL_COMPRESSED:
		return decompress(reader, body);
	case PERF_TOOL_COMPRESSED_PADDED:
		return decompress(reader, cursor_slice(&body, cursor_u64(&body)));
	case PERF_TOOL_TRACING_DATA:
		*payload = cursor_u32(&body);
		return NULL;
	case PERF_TOOL_HARDWARE_TRACE:
		*payload = cursor_u64(&body);
		reader->trace_bytes += *payload;
		return NULL;
	default:
		return take_uncompressed(reader, header, record);
	}
}

static struct error *read_records(struct data_reader *reader)
{
	const struct perf_section *data = &reader->recording.data;
	struct input *input = reader->input;

	while (!data->size || input->position - data->offset < data->size) {
		struct perf_event_header header;
		struct cursor in;
		struct cursor record;

		TRY(input_peek(input, HEADER_BYTES, &in));
		if (!in.left && !data->size)
			break;
		TRY(next_record(&in, &header, &record));
		if (record.failed && in.left >= HEADER_BYTES) {
			TRY(input_peek(input, header.size, &in));
			TRY(next_record(&in, &header, &record));
		}
		if (record.failed)
			return error_new("it is cut off");

		uint64_t payload = 0;
		TRY(take(reader, header, record, &payload));
		TRY(input_skip(input, header.size));

		uint64_t payload_at = input->position;
		TRY(input_skip(input, payload));
		if (input->position - payload_at < payload)
			return error_new("it is cut off");
	}
	if (reader->recording.is_unfinished)
		return error_new("it ends, and its writer never finished it");
	return reader->decompressed.bytes.count ? error_new("its compressed data is cut off")
						: NULL;
}

static bool lacks_link_register(const struct recording *recording)
{
	uint64_t mask = cpu_perf_link_register_mask(recording->importer->cpu);

	FOR_EACH(event, &recording->events) {
		const struct perf_event_attr *attr = &event->attr;
		bool has_it =
			attr->sample_type & PERF_SAMPLE_REGS_USER && attr->sample_regs_user & mask;
		if (mask && attr->sample_type & PERF_SAMPLE_CALLCHAIN && !has_it &&
		    !recorded_event_is_dummy(event))
			return true;
	}
	return false;
}

static struct error *note_omissions(struct data_reader *reader, bool is_whole)
{
	struct importer *importer = reader->recording.importer;
	uint64_t skipped = reader->unknown_records + reader->records.malformed;

	if (reader->trace_bytes)
		TRY(importer_note(importer,
				  "skipped %" PRIu64
				  " bytes of hardware trace, which only perf can decode",
				  reader->trace_bytes));
	if (skipped)
		TRY(importer_note(importer, "skipped %" PRIu64 " unknown or malformed record%s",
				  skipped, skipped == 1 ? "" : "s"));
	if (reader->records.deferred.unjoined)
		TRY(importer_note(importer,
				  "the deferred user callchain of %" PRIu64
				  " sample%s is not in the recording",
				  reader->records.deferred.unjoined,
				  reader->records.deferred.unjoined == 1 ? "" : "s"));
	if (lacks_link_register(&reader->recording))
		TRY(importer_note(
			importer,
			"the callchains lack the link register, so the caller of a function "
			"with no frame is [unknown], or is skipped where the binary is "
			"missing; record with --user-regs=lr"));
	if (is_whole && reader->recording.lacks_features)
		TRY(importer_note(importer,
				  "the end of the recording, with its build ids and the names "
				  "of its events, is cut off or damaged"));
	return NULL;
}

static struct error *read_perf_data(struct source *source)
{
	struct importer *importer = (struct importer *)source;
	struct input *input = importer->input;
	struct cursor start;
	TRY(input_peek(input, strlen(PERF_FILE_MAGIC), &start));
	if (!starts_with(start, PERF_FILE_MAGIC))
		return error_hint(
			error_new("it is a perf.data of a big-endian machine, or from before 2012"),
			"import the output of 'perf script --show-mmap-events'");

	CLEANUP(reader_deinit)
	struct data_reader reader = { .input = input };
	recording_init(&reader.recording, importer);
	kernel_records_init(&reader.records, &reader.recording);
	TRY(recording_open(&reader.recording, input));

	struct error *err = read_records(&reader);
	bool is_whole = !err;
	if (err)
		TRY(importer_keep_partial(
			importer, error_context(err, "the recording breaks off at byte %" PRIu64,
						input->position)));
	if (!importer->source.pipeline)
		return NULL;
	TRY(kernel_records_finish(&reader.records));
	return note_omissions(&reader, is_whole);
}

const struct source_type perf_data_source = {
	.size = sizeof(struct importer),
	.accepts = accepts,
	.open = importer_open,
	.read = read_perf_data,
	.finish = importer_finish,
	.close = importer_close,
};
