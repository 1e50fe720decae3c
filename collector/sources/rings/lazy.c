// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/lazy.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* After each stride, the session is flushed and the file's pages are unmapped, to bound RSS. */
#define STRIDE_BYTES (16 * MIB)

static struct error *convert(uint8_t *file, struct perf_section data, const struct decoder *decoder,
			     struct pipeline *pipeline)
{
	struct cursor in = cursor_over(file + data.offset, (size_t)data.size);
	uint64_t latest = 0;
	uint64_t flush_time = 0;
	size_t done = 0;

	while (in.left) {
		struct cursor peek = in;
		bool ends_round = cursor_u32(&peek) == PERF_TOOL_FINISHED_ROUND;
		struct record record;

		if (ends_round) {
			cursor_bytes(&in, sizeof(struct perf_event_header));
			TRY(pipeline_advance(pipeline, flush_time));
			flush_time = latest;
		} else if (!decode_record(decoder, &in, &record)) {
			return error_new("the raw records were damaged before they were converted");
		} else if (record.time) {
			pipeline_correct_time(pipeline, &record);
			latest = MAX(latest, record.time);
			TRY(pipeline_add(pipeline, &record));
		}

		if ((size_t)(in.at - file) >= done + 2 * STRIDE_BYTES) {
			TRY(pipeline_flush(pipeline));
			madvise(file + done, STRIDE_BYTES, MADV_DONTNEED);
			done += STRIDE_BYTES;
		}
	}
	return pipeline_advance(pipeline, UINT64_MAX);
}

struct error *lazy_convert(const struct raw_file *raw, const struct decoder *decoder,
			   struct pipeline *pipeline)
{
	uint8_t *file = mmap(NULL, (size_t)raw->size, PROT_READ, MAP_SHARED, raw->fd, 0);
	if (file == MAP_FAILED)
		return error_errno(errno, "cannot read the raw records back");

	struct error *err = convert(file, raw->header.data, decoder, pipeline);
	munmap(file, (size_t)raw->size);
	return err;
}
